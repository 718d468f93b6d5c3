/* Stops all threads of a process with ptrace. If this process dies, the kernel lets them go. */
#pragma once

#include <stdint.h>
#include <sys/types.h>

#include "store/base/memory.h"

#if defined(__x86_64__)
enum { THREAD_REGISTERS = 17, STACK_POINTER = 7, FRAME_POINTER = 6, RED_ZONE_BYTES = 128 };
enum { VECTOR_WORDS = 32, THREAD_TABLE_OFFSET = 8 };
#else
enum { THREAD_REGISTERS = 32, STACK_POINTER = 31, FRAME_POINTER = 29, RED_ZONE_BYTES = 0 };
enum { VECTOR_WORDS = 64, THREAD_TABLE_OFFSET = 0 };
#endif

typedef struct {
    pid_t id;
    int signal; /* that it was about to take */
    uint64_t program_counter, thread_pointer;
    uint64_t registers[THREAD_REGISTERS + VECTOR_WORDS]; /* the first by their DWARF numbers */
} stopped_thread;

typedef PL_LIST(stopped_thread) stopped_threads;

/* Call threads_resume whether or not it succeeds. */
bool threads_stop(pid_t pid, stopped_threads *threads, pl_error *err);
void threads_resume(const stopped_threads *threads);
