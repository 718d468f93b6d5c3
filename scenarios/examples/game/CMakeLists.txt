# Always with debug information, so that the demo's report shows source lines.
add_compile_options(-g)
add_library(foliage SHARED foliage.c)
add_executable(sample-game game.c textures.c)
target_link_libraries(sample-game PRIVATE foliage)
set_target_properties(sample-game PROPERTIES INSTALL_RPATH "$ORIGIN" BUILD_WITH_INSTALL_RPATH ON)
plateau_support(foliage sample-game)
