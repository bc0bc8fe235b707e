breakeven_test(ratios breakeven::model)
file(GLOB ratio_sources CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/cli/ratios/*.cpp)
target_sources(test_ratios PRIVATE ${ratio_sources})
add_dependencies(test_ratios breakeven bench)
