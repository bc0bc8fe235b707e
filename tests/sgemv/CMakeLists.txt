# A C program, linked by the C compiler, so that any use of the C++ run-time library fails here.
add_executable(test_sgemv drop_in.c int8.c)
breakeven_defaults(test_sgemv)
set_target_properties(test_sgemv PROPERTIES LINKER_LANGUAGE C C_STANDARD 99 UNITY_BUILD OFF)
add_dependencies(test_sgemv breakeven_sgemv)
target_link_libraries(test_sgemv PRIVATE $<TARGET_FILE:breakeven_sgemv> Threads::Threads)
add_test(NAME sgemv COMMAND test_sgemv)

get_property(objects GLOBAL PROPERTY BREAKEVEN_INSTRUCTION_SET_OBJECTS)
list(TRANSFORM objects REPLACE ".+" "$<TARGET_OBJECTS:\\0>")
add_test(NAME sgemv_symbols
         COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/symbols.sh ${CMAKE_NM} $<TARGET_FILE:breakeven_sgemv>
                 ${objects})
