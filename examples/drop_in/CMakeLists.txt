cmake_minimum_required(VERSION 3.25)
project(drop_in_example LANGUAGES C)

find_package(breakeven REQUIRED)

add_executable(drop_in main.c)
target_link_libraries(drop_in PRIVATE breakeven::sgemv)
