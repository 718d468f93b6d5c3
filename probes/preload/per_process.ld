/* Gathers the PER_PROCESS variables into whole pages, of any size that Linux uses. */
SECTIONS {
  .bss.per_process (NOLOAD) : {
    . += 64K;
    . = ALIGN(64K);
    HIDDEN(per_process_start = .);
    *(.bss.per_process)
    . = ALIGN(64K);
    HIDDEN(per_process_end = .);
  }
} INSERT AFTER .bss;
