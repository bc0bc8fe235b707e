cmake_minimum_required(VERSION 3.25)
project(plan_example LANGUAGES CXX)

find_package(breakeven REQUIRED COMPONENTS plan)

add_executable(plan main.cpp)
target_link_libraries(plan PRIVATE breakeven::plan)
