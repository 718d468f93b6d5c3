# Programs whose leaks are known. They are optimised whatever the build, as real targets are.
add_compile_options(-O2 -g)
add_link_options(-Wl,--build-id)

add_library(planted_mixer SHARED mixer.c)
add_library(planted_plugin MODULE plugin.cpp)
add_executable(planted planted.c leaks.c hidden.c masked.c bounded.c)
target_include_directories(planted PRIVATE "${PROJECT_SOURCE_DIR}/probes/include")
target_compile_definitions(planted PRIVATE PLUGIN_PATH="$<TARGET_FILE:planted_plugin>")
target_link_libraries(planted PRIVATE planted_mixer Threads::Threads ${CMAKE_DL_LIBS})
add_dependencies(planted planted_plugin)
