# Settings that all of the project's targets share.

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)

include(GNUInstallDirs)
find_package(fmt REQUIRED)
find_package(Threads REQUIRED)

# Warnings, and the include roots: <breakeven/x.h> is public and "folder/x.h" is internal.
function(breakeven_defaults target)
  target_include_directories(${target} PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>
                                       PRIVATE ${PROJECT_SOURCE_DIR})
  target_compile_definitions(${target} PRIVATE BREAKEVEN_VERSION="${PROJECT_VERSION}"
                                               BREAKEVEN_OPENCL=$<BOOL:${BREAKEVEN_OPENCL}>)
  target_compile_options(${target} PRIVATE -Wall -Wextra -Wshadow -Wno-missing-field-initializers
                                           $<$<BOOL:${BREAKEVEN_WERROR}>:-Werror>)
endfunction()

# The .cpp files that stand directly in the given folders.
function(breakeven_sources variable)
  list(TRANSFORM ARGN APPEND /*.cpp)
  file(GLOB found CONFIGURE_DEPENDS ${ARGN})
  set(${variable} ${found} PARENT_SCOPE)
endfunction()

# The static library breakeven_<name>, also known as breakeven::<name>, of the given folders.
function(breakeven_library name)
  breakeven_sources(sources ${ARGN})
  add_library(breakeven_${name} STATIC ${sources})
  add_library(breakeven::${name} ALIAS breakeven_${name})
  set_target_properties(breakeven_${name} PROPERTIES EXPORT_NAME ${name})
  breakeven_defaults(breakeven_${name})
  target_compile_features(breakeven_${name} PUBLIC cxx_std_20)
  target_link_libraries(breakeven_${name} PRIVATE fmt::fmt)
endfunction()
