# What is installed beside the program and its support files, and the Debian package.

install(DIRECTORY "${PROJECT_SOURCE_DIR}/probes/include/" DESTINATION include
        FILES_MATCHING PATTERN "*.h")
install(DIRECTORY "${PROJECT_SOURCE_DIR}/docs" DESTINATION share/doc/plateau)
install(FILES "${PROJECT_SOURCE_DIR}/README.md" DESTINATION share/doc/plateau)
install(FILES "${PROJECT_SOURCE_DIR}/LICENSE" DESTINATION share/doc/plateau RENAME copyright)
install(FILES plateau.bash DESTINATION share/bash-completion/completions RENAME plateau)
install(FILES plateau.zsh DESTINATION share/zsh/vendor-completions RENAME _plateau)
install(DIRECTORY examples DESTINATION share/plateau)

# The unit names the program by its path, which is known only at installation.
set(unit "${CMAKE_CURRENT_BINARY_DIR}/plateau@.service")
install(CODE "get_filename_component(prefix \"\${CMAKE_INSTALL_PREFIX}\" ABSOLUTE)
              configure_file([[${CMAKE_CURRENT_SOURCE_DIR}/plateau@.service.in]] [[${unit}]])")
install(FILES "${unit}" DESTINATION lib/systemd/system)

include(CMakePackageConfigHelpers)
set_target_properties(plateau_header PROPERTIES EXPORT_NAME plateau)
install(TARGETS plateau_header EXPORT plateau INCLUDES DESTINATION include)
install(EXPORT plateau NAMESPACE plateau:: FILE plateauConfig.cmake DESTINATION share/cmake/plateau)
write_basic_package_version_file(plateauConfigVersion.cmake COMPATIBILITY AnyNewerVersion
                                 ARCH_INDEPENDENT)
configure_file(plateau.pc.in plateau.pc @ONLY)
install(FILES "${CMAKE_CURRENT_BINARY_DIR}/plateauConfigVersion.cmake"
        DESTINATION share/cmake/plateau)
install(FILES "${CMAKE_CURRENT_BINARY_DIR}/plateau.pc" DESTINATION share/pkgconfig)

# The manual page is made from the program's own help, so the two cannot drift apart.
install(CODE "set(program [[$<TARGET_FILE:plateau>]])
              set(page [[${CMAKE_CURRENT_BINARY_DIR}/plateau.1]])
              set(version ${PROJECT_VERSION})
              include([[${CMAKE_CURRENT_SOURCE_DIR}/manual.cmake]])")
install(FILES "${CMAKE_CURRENT_BINARY_DIR}/plateau.1" DESTINATION share/man/man1)

set(CPACK_GENERATOR DEB)
set(CPACK_SET_DESTDIR ON) # so that the prefix is the final one
set(CPACK_INSTALL_PREFIX /usr)
set(CPACK_PACKAGE_CONTACT "The plateau authors")
set(CPACK_PACKAGE_DESCRIPTION
    "Drives a game, player or server through level-load cycles for hours,
samples every heap and process, tells bounded buffering from a true leak,
names the call stack, and writes the morning report.")
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION devel)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS_PRIVATE_DIRS "${PLATEAU_SUPPORT_DIR}")
# For alerts over HTTPS.
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "ca-certificates")
include(CPack)
