# The libFuzzer programs: a project of its own, since all of its code needs clang's instrumentation.
# docs/architecture.md has the commands.
cmake_minimum_required(VERSION 3.25)

set(readers case_name profile results workload)
if(NOT CMAKE_SOURCE_DIR STREQUAL CMAKE_CURRENT_SOURCE_DIR)
  # Among the other tests, it only tells clang-tidy and editors how these files are compiled.
  breakeven_sources(sources .)
  add_library(fuzz_sources OBJECT EXCLUDE_FROM_ALL ${sources})
  set_target_properties(fuzz_sources PROPERTIES UNITY_BUILD OFF)
  target_link_libraries(fuzz_sources PRIVATE breakeven::test_support breakeven::model
                                             $<TARGET_NAME_IF_EXISTS:breakeven_onnx_library>)
  return()
endif()

project(breakeven_fuzz LANGUAGES CXX)
set(CMAKE_CXX_STANDARD 20)
set(sanitizers -fsanitize=address,undefined,float-cast-overflow -fno-sanitize-recover=all)
add_compile_options(-O1 -gline-tables-only -fsanitize=fuzzer-no-link ${sanitizers})
add_compile_definitions(_GLIBCXX_ASSERTIONS)
add_link_options(${sanitizers})

find_package(Eigen3 REQUIRED NO_MODULE)
find_package(fmt REQUIRED)
find_package(ICU REQUIRED COMPONENTS uc)
find_package(nlohmann_json REQUIRED)

set(root ${PROJECT_SOURCE_DIR}/../..)
file(GLOB input_sources CONFIGURE_DEPENDS ${root}/cases/*.cpp ${root}/support/*.cpp
     ${root}/support/input/*.cpp ${root}/workloads/*.cpp ${root}/workloads/files/*.cpp)
list(FILTER input_sources EXCLUDE REGEX /load.cpp)  # It starts a process.
add_library(input STATIC ${input_sources})
target_include_directories(input PUBLIC ${root} ${root}/include)
target_link_libraries(input PUBLIC fmt::fmt ICU::uc nlohmann_json::nlohmann_json)

file(GLOB_RECURSE model_sources CONFIGURE_DEPENDS ${root}/model/*.cpp)
list(FILTER model_sources EXCLUDE REGEX c_header)  # It reads nothing, and needs generated files.
add_library(model STATIC ${model_sources})
target_link_libraries(model PUBLIC input PRIVATE Eigen3::Eigen)
target_compile_definitions(model PRIVATE BREAKEVEN_VERSION="fuzz")
set_target_properties(input model PROPERTIES UNITY_BUILD ON)

foreach(reader ${readers})
  add_executable(fuzz_${reader} ${reader}.cpp)
  target_link_libraries(fuzz_${reader} PRIVATE model)
  target_link_options(fuzz_${reader} PRIVATE -fsanitize=fuzzer)
endforeach()

include(${root}/cmake/Onnx.cmake)
file(GLOB onnx_sources CONFIGURE_DEPENDS ${root}/workloads/onnx/*.cpp)
list(FILTER onnx_sources EXCLUDE REGEX /model_file.cpp)  # So does this.
add_executable(fuzz_model model.cpp ${onnx_sources})
set_target_properties(fuzz_model PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
target_link_libraries(fuzz_model PRIVATE input breakeven_onnx_library)
target_link_options(fuzz_model PRIVATE -fsanitize=fuzzer)

add_executable(write_seeds seeds.cpp ../onnx/graph_samples.cpp ../onnx/product_samples.cpp)
target_compile_options(write_seeds PRIVATE -O0)
target_link_libraries(write_seeds PRIVATE model breakeven_onnx_library)
add_custom_command(TARGET write_seeds POST_BUILD COMMAND write_seeds ${PROJECT_BINARY_DIR}/corpus)
