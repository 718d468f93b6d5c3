# Never sanitized, and like the probe not linked with libc.
file(GLOB sources CONFIGURE_DEPENDS *.c)
add_library(plateau-agent MODULE ${sources} ../../preload/elf_object.c)
target_compile_options(plateau-agent PRIVATE -O2 -fvisibility=hidden -fno-plt -fno-stack-protector
                       -U_FORTIFY_SOURCE "SHELL:-include probes/runtimes/agent/optional_symbols.h")
target_link_options(plateau-agent PRIVATE -nodefaultlibs LINKER:-z,now,-z,nodelete)
target_link_libraries(plateau-agent PRIVATE gcc)
plateau_support(plateau-agent)

configure_file(node_agent.cjs "${PLATEAU_SUPPORT_DIR}/node-agent.cjs" COPYONLY)
install(FILES "${PLATEAU_SUPPORT_DIR}/node-agent.cjs" DESTINATION "${PLATEAU_SUPPORT_PATH}")
