include(CMakePackageConfigHelpers)
include(GNUInstallDirs)

# The build folder is a package too, so find_package(Headroom) works with it on PATH.
set(package_files HeadroomConfig.cmake HeadroomAddTests.cmake)
foreach(file IN LISTS package_files)
  configure_file(${CMAKE_CURRENT_LIST_DIR}/${file} ${Headroom_BINARY_DIR}/${file} COPYONLY)
endforeach()
write_basic_package_version_file(${Headroom_BINARY_DIR}/HeadroomConfigVersion.cmake
  COMPATIBILITY AnyNewerVersion ARCH_INDEPENDENT)
export(TARGETS headroom NAMESPACE Headroom:: FILE ${Headroom_BINARY_DIR}/HeadroomTargets.cmake)

# Under share/, because a project that enables no language does not search lib/<architecture>/.
set(package_folder ${CMAKE_INSTALL_DATADIR}/cmake/Headroom)
list(APPEND package_files HeadroomConfigVersion.cmake)
list(TRANSFORM package_files PREPEND ${Headroom_BINARY_DIR}/)
if(SKBUILD)
  # A wheel brings every library except libc's. An RPATH, unlike a RUNPATH, also serves their own needs.
  set_target_properties(headroom PROPERTIES INSTALL_RPATH "$ORIGIN/../lib/headroom")
  set_property(TARGET headroom APPEND PROPERTY LINK_OPTIONS LINKER:--disable-new-dtags)
  install(TARGETS headroom EXPORT HeadroomTargets RUNTIME_DEPENDENCY_SET libraries)
  install(RUNTIME_DEPENDENCY_SET libraries DESTINATION lib/headroom
          PRE_EXCLUDE_REGEXES "^ld-" "^lib(c|m|dl|pthread|rt)\\.so")
  # One file of each library that is all headers, and so is in the program itself.
  set(compiled_in ${Boost_CONFIG} ${CLI11_CONFIG} ${nlohmann_json_CONFIG}
      ${HEADROOM_FLATBUFFERS_DIR}/flatbuffers/flatbuffers.h
      ${HEADROOM_PROTOZERO_DIR}/protozero/pbf_reader.hpp)
  list(JOIN compiled_in "]] [[" compiled_in)
  install(CODE "execute_process(COMMAND_ERROR_IS_FATAL ANY
    COMMAND [[${Python_EXECUTABLE}]] [[${CMAKE_CURRENT_LIST_DIR}/wheel_licences.py]]
            [[${SKBUILD_METADATA_DIR}/licenses/libraries]] [[$<TARGET_FILE:headroom>]]
            \"\${CMAKE_INSTALL_PREFIX}/lib/headroom\" [[${compiled_in}]])")
else()
  install(TARGETS headroom EXPORT HeadroomTargets)
endif()
# The program finds this folder from its own.
install(TARGETS headroom_record headroom_stand_in headroom_stand_in_nvml headroom_stand_in_smi
                headroom_torch
        DESTINATION lib/headroom/gpu)
install(EXPORT HeadroomTargets NAMESPACE Headroom:: DESTINATION ${package_folder})
install(FILES ${package_files} DESTINATION ${package_folder})
install(FILES docs/expectations.schema.json DESTINATION ${CMAKE_INSTALL_DATADIR}/headroom)
install(DIRECTORY ci/templates DESTINATION ${CMAKE_INSTALL_DATADIR}/headroom)
install(DIRECTORY docs DESTINATION ${CMAKE_INSTALL_DATADIR}/doc/headroom)
install(FILES README.md CHANGELOG.md DESTINATION ${CMAKE_INSTALL_DATADIR}/doc/headroom)
install(FILES LICENSE DESTINATION ${CMAKE_INSTALL_DATADIR}/doc/headroom RENAME copyright)

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_NAME headroom)
set(CPACK_PACKAGE_CONTACT "The Headroom authors")
set(CPACK_PACKAGE_DESCRIPTION
  "Headroom builds models with profiling on, reads the reports of Poplar and XLA,
and holds what they say against YAML expectation files, under ctest or in CI.")
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION devel)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS_PRIVATE_DIRS ${Headroom_BINARY_DIR}/lib/headroom/gpu)
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "cmake (>= 3.22), git, slurm-client")
include(CPack)
