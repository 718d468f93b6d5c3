#pragma once

/* Takes the handlers away, since a filter may forbid their system calls. */
void crashes_stop_watching(void);
/* Tells the reader if this thread is leaving from within the program's handler of a fault. */
void crashes_before_exit(void);
