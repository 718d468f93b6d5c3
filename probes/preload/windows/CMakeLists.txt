# The probe as a DLL. It imports ntdll and kernel32 alone, because it starts before any C runtime.
file(GLOB sources CONFIGURE_DEPENDS *.c)
set(shared blocks calls counters map regions shadow stacks tables hooks/api unwind/x86_64)
list(TRANSFORM shared REPLACE .+ "../\\0.c")
add_library(plateau-probe MODULE ${sources} ${shared} ../../wire/windows/injection.c)
target_compile_definitions(plateau-probe PRIVATE PLATEAU_FAST_UNWINDER _CRTIMP=)
# A hook's frame must outlive the calls that walk from it.
target_compile_options(plateau-probe PRIVATE -O2 -fno-optimize-sibling-calls -fno-stack-protector)
target_link_options(plateau-probe PRIVATE -nostdlib LINKER:--entry,probe_main,--subsystem,windows)
set(imports "${CMAKE_CURRENT_BINARY_DIR}/libntdll_c.a")
add_custom_command(OUTPUT "${imports}" DEPENDS ntdll.def VERBATIM COMMAND "${CMAKE_DLLTOOL}"
                   -d "${CMAKE_CURRENT_SOURCE_DIR}/ntdll.def" -l "${imports}")
target_sources(plateau-probe PRIVATE "${imports}")
target_link_libraries(plateau-probe PRIVATE "${imports}")
set_target_properties(plateau-probe PROPERTIES PREFIX "")
set(CMAKE_C_STANDARD_LIBRARIES "-lntdll -lkernel32 -lgcc")
plateau_support(plateau-probe)
