# The CPU paths and their tests, for a cross compiler. It has no built libraries, so GoogleTest
# comes from source, fmt from its headers, and the tests that need RapidCheck or a peer stay out.
cmake_minimum_required(VERSION 3.25)
project(breakeven_neon C CXX)
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_UNITY_BUILD ON)
set(CMAKE_UNITY_BUILD_BATCH_SIZE 0)
cmake_path(SET root NORMALIZE ${CMAKE_CURRENT_SOURCE_DIR}/../../..)

file(WRITE ${CMAKE_FIND_PACKAGE_REDIRECTS_DIR}/fmt-config.cmake "")
add_library(fmt::fmt INTERFACE IMPORTED)
target_compile_definitions(fmt::fmt INTERFACE FMT_HEADER_ONLY)
# Only the model needs ICU, and it is not built here.
file(WRITE ${CMAKE_FIND_PACKAGE_REDIRECTS_DIR}/icu-config.cmake "")
add_library(ICU::uc INTERFACE IMPORTED)
# The host's copies of the header-only libraries serve.
file(GLOB host_libraries /usr/lib/*-linux-gnu/cmake)
list(APPEND CMAKE_PREFIX_PATH ${host_libraries})

set(BREAKEVEN_OPENCL OFF)
set(BREAKEVEN_WERROR ON)
add_subdirectory(${root} breakeven EXCLUDE_FROM_ALL)
target_compile_options(breakeven_kernels PRIVATE -O1)

set(GOOGLETEST /usr/src/googletest CACHE PATH "GoogleTest's source")
add_library(test_main STATIC ${GOOGLETEST}/googletest/src/gtest-all.cc
            ${GOOGLETEST}/googlemock/src/gmock-all.cc ${GOOGLETEST}/googlemock/src/gmock_main.cc)
target_include_directories(test_main SYSTEM
                           PUBLIC ${GOOGLETEST}/googletest/include ${GOOGLETEST}/googlemock/include
                           PRIVATE ${GOOGLETEST}/googletest ${GOOGLETEST}/googlemock)
target_include_directories(test_main INTERFACE ${root})
target_compile_definitions(test_main INTERFACE BREAKEVEN_OPENCL=0)
target_link_libraries(test_main INTERFACE breakeven::kernels fmt::fmt)

file(GLOB matvec CONFIGURE_DEPENDS ${root}/tests/matvec/*.cpp)
list(FILTER matvec EXCLUDE REGEX "random_test.cpp$")
add_executable(test_matvec ${matvec} no_peers.cpp)
target_link_libraries(test_matvec PRIVATE test_main)
set_source_files_properties(${root}/tests/matvec/tile_model.cpp
                            PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON COMPILE_OPTIONS -O2)

add_executable(test_frame ${root}/tests/frame/paths_test.cpp)
target_link_libraries(test_frame PRIVATE test_main)

add_executable(test_sgemv ${root}/tests/sgemv/drop_in.c ${root}/tests/sgemv/int8.c)
target_include_directories(test_sgemv PRIVATE ${root})
set_target_properties(test_sgemv PROPERTIES UNITY_BUILD OFF)
target_link_libraries(test_sgemv PRIVATE breakeven::sgemv -pthread)
