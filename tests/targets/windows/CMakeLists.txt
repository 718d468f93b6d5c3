if(NOT WIN32)
  return()
endif()

# Programs whose truth is known. They are optimised whatever the build, as real targets are.
set(flags -O2 -g -fno-builtin -fno-unroll-loops "-I${PROJECT_SOURCE_DIR}/probes/include")
add_compile_options(${flags})
set(CMAKE_SHARED_LIBRARY_PREFIX "")
set(CMAKE_SHARED_MODULE_PREFIX "")

add_library(middleware SHARED middleware.c)
add_library(late MODULE late.c)
add_executable(puppet puppet.c heaps.c)
target_link_libraries(puppet PRIVATE middleware)
add_executable(stress stress.cpp)
add_executable(keeper keeper.cpp)
add_executable(windowed windowed.c)
add_executable(dying_marker dying_marker.c)
add_executable(allocbench allocbench.c)

# The same again with clang, lld and PDB files, and the old C runtime.
find_program(CLANG clang REQUIRED)
execute_process(COMMAND "${CMAKE_C_COMPILER}" -print-libgcc-file-name OUTPUT_VARIABLE libgcc
                OUTPUT_STRIP_TRAILING_WHITESPACE)
get_filename_component(libgcc_folder "${libgcc}" DIRECTORY)
set(folder "${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/pdb")
file(MAKE_DIRECTORY "${folder}")
function(build_with_pdb name)
  list(TRANSFORM ARGN REPLACE "^(.*\\.c(pp)?)$" "${CMAKE_CURRENT_SOURCE_DIR}/\\1")
  set(inputs ${ARGN})
  list(FILTER inputs EXCLUDE REGEX "^-")
  add_custom_command(OUTPUT "${folder}/${name}" DEPENDS ${inputs} puppet.h VERBATIM
                     COMMAND "${CLANG}" --target=x86_64-w64-mingw32 -fuse-ld=lld -gcodeview -Wl,--pdb=
                             "-L${libgcc_folder}" ${flags} ${ARGN} -o "${folder}/${name}")
endfunction()
build_with_pdb(middleware.dll -shared middleware.c)
build_with_pdb(late.dll -shared late.c)
build_with_pdb(puppet.exe puppet.c heaps.c "${folder}/middleware.dll")
build_with_pdb(keeper.exe keeper.cpp -fno-exceptions -static -lstdc++)
add_custom_target(with_pdb ALL DEPENDS "${folder}/puppet.exe" "${folder}/late.dll"
                                       "${folder}/keeper.exe")
