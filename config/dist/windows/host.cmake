# How plateau's own programs are built for Windows, with MinGW.

add_compile_definitions(_WIN32_WINNT=0x0A00 NTDDI_VERSION=0x0A000007 WIN32_LEAN_AND_MEAN NOMINMAX)
add_link_options(-static LINKER:--build-id)

enable_language(RC)
set(system_folder "${PROJECT_SOURCE_DIR}/store/base/os/windows")
add_library(plateau_manifest OBJECT "${system_folder}/manifest.rc")
target_include_directories(plateau_manifest PRIVATE "${system_folder}")
set_source_files_properties("${system_folder}/manifest.rc" PROPERTIES OBJECT_DEPENDS
                            "${system_folder}/plateau.manifest")
set_target_properties(plateau_manifest PROPERTIES COMPILE_OPTIONS "")

target_compile_definitions(plateau_host INTERFACE NOGDI _POSIX_THREAD_SAFE_FUNCTIONS)
target_compile_options(plateau_host INTERFACE "SHELL:-include \"${system_folder}/libc.h\"")
# As much stack as on Linux, for every thread.
target_link_libraries(plateau_host INTERFACE $<TARGET_OBJECTS:plateau_manifest> -Wl,--stack,8388608)
add_dependencies(plateau_host plateau_manifest)
