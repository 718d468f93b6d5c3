plateau_part(heap USES plateau_process)
if(WIN32)
  target_sources(plateau_heap PRIVATE ../wire/windows/injection.c)
endif()
# The counters come from memory that the target can write, so their sums may overflow.
target_compile_options(plateau_heap PRIVATE -fwrapv)
