# The DLLs that plateau.exe needs beside it, and the zip file.

if(NOT PLATEAU_DLL_FOLDER)
  get_filename_component(PLATEAU_DLL_FOLDER "${CMAKE_C_COMPILER}" DIRECTORY) # as in MSYS2
endif()
set(copy_dlls "-DFROM=${PLATEAU_DLL_FOLDER}" "-DOBJDUMP=${CMAKE_OBJDUMP}"
              -P "${CMAKE_CURRENT_SOURCE_DIR}/copy_dlls.cmake")
add_custom_command(OUTPUT dlls.txt DEPENDS plateau plateau-symbols copy_dlls.cmake
                   COMMAND "${CMAKE_COMMAND}" "-DTO=${PROJECT_BINARY_DIR}" ${copy_dlls} VERBATIM)
add_custom_target(dlls ALL DEPENDS dlls.txt)
install(CODE "file(STRINGS [[${CMAKE_CURRENT_BINARY_DIR}/dlls.txt]] dlls ENCODING UTF-8)
              file(INSTALL \${dlls} DESTINATION \"\${CMAKE_INSTALL_PREFIX}\")")

install(DIRECTORY "${PROJECT_SOURCE_DIR}/probes/include" "${PROJECT_SOURCE_DIR}/docs" DESTINATION .)
install(FILES "${PROJECT_SOURCE_DIR}/README.md" "${PROJECT_SOURCE_DIR}/LICENSE" DESTINATION .)
install(FILES ../examples/plateau.json DESTINATION share/plateau/examples)
if(PLATEAU_LICENSES_FOLDER)
  install(DIRECTORY "${PLATEAU_LICENSES_FOLDER}" DESTINATION .)
endif()

set(CPACK_GENERATOR ZIP)
set(CPACK_PACKAGE_FILE_NAME "plateau-${PROJECT_VERSION}-windows-x64")
include(CPack)
