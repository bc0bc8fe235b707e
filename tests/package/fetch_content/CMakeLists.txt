# A project that takes breakeven from git, and builds the examples on it.
cmake_minimum_required(VERSION 3.25)
project(consumer LANGUAGES C CXX)

include(FetchContent)
FetchContent_Declare(breakeven GIT_REPOSITORY ${REPOSITORY} GIT_TAG ${REVISION})
FetchContent_MakeAvailable(breakeven)

add_executable(drop_in ${breakeven_SOURCE_DIR}/examples/drop_in/main.c)
target_link_libraries(drop_in PRIVATE breakeven::sgemv)
add_executable(plan ${breakeven_SOURCE_DIR}/examples/plan/main.cpp)
target_link_libraries(plan PRIVATE breakeven::plan)
