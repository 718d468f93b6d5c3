# How the parts of plateau are built.

set(CMAKE_C_STANDARD 11)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
find_package(PkgConfig REQUIRED)
find_package(Threads REQUIRED)
string(TOLOWER ${CMAKE_SYSTEM_NAME} PLATEAU_SYSTEM) # the name of its folders

# What the program needs beside itself (the probe, the supervisor, the sample game) is built into
# PLATEAU_SUPPORT_DIR and installed into PLATEAU_SUPPORT_PATH under the prefix.
# On Windows all lies in one folder, which is where the system looks for DLLs.
if(WIN32)
  set(PLATEAU_PROGRAM_PATH .)
  set(PLATEAU_SUPPORT_PATH .)
else()
  set(PLATEAU_PROGRAM_PATH bin)
  set(PLATEAU_SUPPORT_PATH lib/plateau)
endif()
set(PLATEAU_SUPPORT_DIR "${PROJECT_BINARY_DIR}/${PLATEAU_SUPPORT_PATH}")

add_compile_definitions(_GNU_SOURCE)
add_compile_options(-Wall -Wextra -Wshadow -Wformat=2 -Wno-format-nonliteral -Wvla
                    "$<$<COMPILE_LANGUAGE:C>:-Wstrict-prototypes>"
                    "$<$<BOOL:${PLATEAU_WERROR}>:-Werror>")
include_directories("${PROJECT_SOURCE_DIR}")

# Linked by the code that runs in plateau's own process, and by nothing that runs in a target.
add_library(plateau_host INTERFACE)
target_compile_definitions(plateau_host INTERFACE PLATEAU_VERSION="${PROJECT_VERSION}")
target_compile_options(plateau_host INTERFACE -Wmissing-prototypes)
if(PLATEAU_SANITIZE)
  set(sanitizers -fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer)
  target_compile_options(plateau_host INTERFACE ${sanitizers})
  target_link_options(plateau_host INTERFACE ${sanitizers})
endif()

if(WIN32)
  include("${CMAKE_CURRENT_LIST_DIR}/windows/host.cmake")
endif()

# plateau_part(NAME [FOLDERS subfolder...] [USES target...] [PACKAGES pkg-config-name...])
# Builds the C files of this folder and of FOLDERS, each with its subfolder for this system, into
# the library plateau_NAME.
function(plateau_part name)
  cmake_parse_arguments(part "" "" "FOLDERS;USES;PACKAGES" ${ARGN})
  set(patterns *.c ${PLATEAU_SYSTEM}/*.c)
  foreach(folder IN LISTS part_FOLDERS)
    list(APPEND patterns ${folder}/*.c ${folder}/${PLATEAU_SYSTEM}/*.c)
  endforeach()
  file(GLOB sources CONFIGURE_DEPENDS ${patterns})
  add_library(plateau_${name} STATIC ${sources})
  target_link_libraries(plateau_${name} PUBLIC plateau_host ${part_USES})
  foreach(package IN LISTS part_PACKAGES)
    pkg_check_modules(${package} REQUIRED IMPORTED_TARGET GLOBAL ${package})
    target_link_libraries(plateau_${name} PUBLIC PkgConfig::${package})
  endforeach()
endfunction()

# plateau_embed(TARGET SYMBOL FILE...): the files' text, as `extern const char SYMBOL[]`.
function(plateau_embed target symbol)
  set(text "")
  foreach(file IN LISTS ARGN)
    get_filename_component(file "${file}" ABSOLUTE)
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${file}")
    file(READ "${file}" hex HEX)
    string(REGEX REPLACE "(..)" "\\\\x\\1" escaped "${hex}")
    string(APPEND text "${escaped}")
  endforeach()
  set(source "${CMAKE_CURRENT_BINARY_DIR}/${symbol}.c")
  file(CONFIGURE OUTPUT "${source}" CONTENT "const char ${symbol}[] = \"${text}\";\n" @ONLY)
  target_sources(${target} PRIVATE "${source}")
endfunction()

# plateau_support(TARGET...): programs and libraries that plateau finds relative to itself.
function(plateau_support)
  set_target_properties(${ARGN} PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${PLATEAU_SUPPORT_DIR}"
                                           LIBRARY_OUTPUT_DIRECTORY "${PLATEAU_SUPPORT_DIR}")
  install(TARGETS ${ARGN} RUNTIME DESTINATION "${PLATEAU_SUPPORT_PATH}"
                          LIBRARY DESTINATION "${PLATEAU_SUPPORT_PATH}")
endfunction()

# Adds each folder below this one that has a CMakeLists.txt.
function(plateau_add_folders)
  file(GLOB lists CONFIGURE_DEPENDS */CMakeLists.txt)
  foreach(list IN LISTS lists)
    get_filename_component(folder "${list}" DIRECTORY)
    add_subdirectory("${folder}")
  endforeach()
endfunction()
