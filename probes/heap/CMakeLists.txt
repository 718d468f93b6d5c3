plateau_part(heap USES plateau_process)
# The counters come from memory that the target can write, so their sums may overflow.
target_compile_options(plateau_heap PRIVATE -fwrapv)
