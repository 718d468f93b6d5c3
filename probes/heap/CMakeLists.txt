plateau_part(heap USES plateau_process)
