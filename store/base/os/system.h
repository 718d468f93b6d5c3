/* What plateau's own process needs of the operating system: clocks, console and environment. */
#pragma once

#include <stdint.h>
#include <stdio.h>

#include "store/base/memory.h"

extern const char os_null_device[];

void os_start(void); /* first thing in main */
/* Many sessions need more open files than is usual. Children keep the limit that we began with. */
void os_raise_file_limit(void);
void os_trim_memory(void); /* returns freed memory to the system */

typedef enum {
    OS_CLOCK_AWAKE, /* monotonic; stands still while the machine sleeps */
    OS_CLOCK_UPTIME,
    OS_CLOCK_UNIX,
    OS_CLOCK_THREAD_CPU,
} os_clock;

double os_time_s(os_clock clock);
int64_t os_utc_offset_s(int64_t unix_s); /* of local time */

typedef struct {
    char text[256];
} os_name;

os_name os_host_name(void);
uint64_t os_random(void);

int os_errno_of(int system_code); /* for an error that a library has from the system */

void os_make_binary(FILE *stream); /* from now on, its line feeds stay as they are */
bool os_reader_is_gone(int code);  /* by the errno of a write to a pipe or terminal */
bool os_is_terminal(FILE *stream);
int os_terminal_columns(FILE *stream); /* 0 if unknown */
/* Writes to standard error, unless its reader has stalled: the text is then lost. */
#define OS_CONSOLE_MAX_BYTES 2048
void os_console_write(const char *text);

/* Our variables, as NAME=VALUE, without those that are meant for plateau alone. */
pl_strings os_environment(void);
int os_compare_variables(const char *a, const char *b, size_t length); /* their names, as strncmp */
const char *os_environment_get(const pl_strings *environment, const char *name); /* or NULL */
void os_environment_set(pl_strings *environment, const char *assignment);
