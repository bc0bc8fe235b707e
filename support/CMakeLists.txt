find_package(ICU REQUIRED GLOBAL COMPONENTS uc)

breakeven_library(support .)
# It uses only ICU's macros, so that a program which links no more than the kernels needs no ICU.
target_include_directories(breakeven_support SYSTEM PRIVATE ${ICU_INCLUDE_DIRS})
