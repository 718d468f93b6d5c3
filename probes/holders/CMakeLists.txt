plateau_part(holders USES plateau_heap)

# The marker copies a whole heap and reads debug files, so it is a program of its own.
file(GLOB sources CONFIGURE_DEPENDS marker/*.c ${PLATEAU_SYSTEM}/marker/*.c)
add_executable(plateau-holders ${sources})
target_link_libraries(plateau-holders PRIVATE plateau_heap plateau_debug_files)
plateau_support(plateau-holders)
add_dependencies(plateau_holders plateau-holders)
