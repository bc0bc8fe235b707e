find_package(Eigen3 REQUIRED NO_MODULE)
find_package(nlohmann_json REQUIRED)

breakeven_library(model io fit predict advise export)
target_link_libraries(breakeven_model PUBLIC breakeven::cases breakeven::input)
target_link_libraries(breakeven_model PRIVATE $<BUILD_INTERFACE:Eigen3::Eigen>
                                              $<BUILD_INTERFACE:nlohmann_json::nlohmann_json>)
# Otherwise g++ inlines no public function of position-independent code, as PathSelector::leaders needs.
target_compile_options(breakeven_model PRIVATE -fno-semantic-interposition)

# Eigen's solvers take as long to compile as all the rest, so they are compiled beside it.
set_source_files_properties(fit/regression.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)

# `breakeven export` writes these two out, so c_header.cpp includes each as a string.
foreach(file predict/formula.inc export/offload.h.in)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${file})
  file(READ ${file} text)
  file(CONFIGURE OUTPUT ${file}.text CONTENT "R\"text(@text@)text\"" @ONLY)
endforeach()
target_include_directories(breakeven_model PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
