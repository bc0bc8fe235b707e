# What `cmake --install` and the Debian package hold.

include(CMakePackageConfigHelpers)
set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/breakeven)
set(generated ${PROJECT_BINARY_DIR}/package)

# The libraries are exported in three parts, so that each loads without the others' dependencies.
function(breakeven_export part)
  list(TRANSFORM ARGN PREPEND breakeven_)
  install(TARGETS ${ARGN} EXPORT ${part} INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
  install(EXPORT ${part} NAMESPACE breakeven:: FILE breakeven_${part}.cmake
          DESTINATION ${package_folder})
endfunction()
breakeven_export(sgemv sgemv)
breakeven_export(model support input cases model)
breakeven_export(kernels kernels plan)
install(DIRECTORY include/breakeven TYPE INCLUDE)
install(FILES LICENSE TYPE DOC RENAME copyright)

configure_file(cmake/breakevenConfig.cmake.in ${generated}/breakevenConfig.cmake @ONLY)
write_basic_package_version_file(${generated}/breakevenConfigVersion.cmake
                                 COMPATIBILITY SameMajorVersion)
install(FILES ${generated}/breakevenConfig.cmake ${generated}/breakevenConfigVersion.cmake
        DESTINATION ${package_folder})

# Paths start from the file's own folder, so they hold for any --prefix and after a move.
function(breakeven_pkg_config name description requires libraries)
  cmake_path(RELATIVE_PATH CMAKE_INSTALL_FULL_INCLUDEDIR
             BASE_DIRECTORY ${CMAKE_INSTALL_FULL_LIBDIR} OUTPUT_VARIABLE headers_from_libdir)
  configure_file(cmake/breakeven.pc.in ${generated}/${name}.pc @ONLY)
  install(FILES ${generated}/${name}.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
endfunction()
set(libraries "-lbreakeven_plan -lbreakeven_model -lbreakeven_kernels -lbreakeven_cases")
string(APPEND libraries " -lbreakeven_input -lbreakeven_support")
if(BREAKEVEN_OPENCL)
  string(APPEND libraries " -lOpenCL")
endif()
breakeven_pkg_config(breakeven-sgemv "LPCNet's matrix-vector kernels, tuned for the CPU (C)" ""
                     -lbreakeven_sgemv)
breakeven_pkg_config(breakeven "Offload verdicts, and plans that follow them (C++20)"
                     "breakeven-sgemv fmt icu-uc" "${libraries} -pthread -ldl")

if(NOT BREAKEVEN_PROGRAMS)
  return()
endif()

# Libraries outside the system's folders, such as conda's, must still be found after installing.
# install(TARGETS) cannot rename, so bench is copied as a file and has its final RPATH when built.
set_target_properties(breakeven bench PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
set_target_properties(bench PROPERTIES BUILD_WITH_INSTALL_RPATH ON)
# The component is what the Python wheel holds.
install(TARGETS breakeven COMPONENT programs)
install(PROGRAMS $<TARGET_FILE:bench> TYPE BIN RENAME breakeven-bench COMPONENT programs)
# The program looks for these at ../share/breakeven from itself.
cmake_path(GET CMAKE_INSTALL_BINDIR PARENT_PATH above_programs)
cmake_path(APPEND above_programs share breakeven OUTPUT_VARIABLE scripts_folder)
install(DIRECTORY scripts/ python DESTINATION ${scripts_folder} COMPONENT programs
        FILES_MATCHING PATTERN *.py PATTERN __pycache__ EXCLUDE PATTERN .* EXCLUDE)
install(DIRECTORY docs/ TYPE DOC OPTIONAL)

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_CONTACT "The breakeven authors")
set(CPACK_PACKAGE_DESCRIPTION "breakeven times matrix-vector kernels on CPU SIMD and on OpenCL
devices, with every copy and wait, and fits a model that says where offloading pays.
This package has the programs, the headers and the static libraries.")
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION devel)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
# The -dev packages are what the static libraries link to.
set(CPACK_DEBIAN_PACKAGE_DEPENDS "python3, python3-matplotlib, libfmt-dev, libicu-dev")
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "libopenblas0, libclblast1, libdnnl2")
if(BREAKEVEN_OPENCL)
  string(APPEND CPACK_DEBIAN_PACKAGE_DEPENDS ", ocl-icd-opencl-dev | opencl-dev")
  set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "pocl-opencl-icd | opencl-icd")
endif()
include(CPack)
