cmake_minimum_required(VERSION 3.25)
project(network_example LANGUAGES CXX)

find_package(breakeven REQUIRED COMPONENTS plan)

add_executable(network main.cpp)
target_link_libraries(network PRIVATE breakeven::plan)
