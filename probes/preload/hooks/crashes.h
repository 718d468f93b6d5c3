#pragma once

/* Takes the handlers away, since a filter may forbid their system calls. */
void crashes_stop_watching(void);
