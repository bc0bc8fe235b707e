# scripts/test.sh makes this environment. Python's own code gains nothing from the sanitizers.
set(python ${PROJECT_SOURCE_DIR}/.cache/venv/bin/python)
if(NOT TARGET bench OR CMAKE_BUILD_TYPE STREQUAL "Sanitize")
  return()
endif()

foreach(area functions onnx page)
  add_test(NAME python_${area} COMMAND ${python} -B -m unittest test_${area}
           WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
  set_tests_properties(python_${area} PROPERTIES TIMEOUT 900 ENVIRONMENT_MODIFICATION
    "PATH=path_list_prepend:${CMAKE_RUNTIME_OUTPUT_DIRECTORY};PYTHONPATH=set:${PROJECT_SOURCE_DIR}/python")
  if(NOT EXISTS ${PROJECT_SOURCE_DIR}/.cache/venv/tests-python-requirements.txt)
    set_tests_properties(python_${area} PROPERTIES DISABLED ON)
  endif()
endforeach()
set_tests_properties(python_page PROPERTIES SKIP_REGULAR_EXPRESSION "there is no chromedriver")
