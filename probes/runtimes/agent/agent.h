/* The agent: a library that is preloaded beside the probe, and answers for the collected runtimes
 * of its process. In any other process it does nothing. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#include "probes/wire/agent.h"

#define EXPORTED __attribute__((visibility("default")))
#define HOT static inline __attribute__((always_inline))
#define UNLIKELY(condition) __builtin_expect(!!(condition), 0)
#define COUNT(array) (sizeof(array) / sizeof((array)[0]))

/* For the functions through which a runtime gets its memory. The report knows what the probe sees
 * beneath them by their names, so they are exported, and must not end in a tail call. */
#define MANAGED(name) plateau_managed_##name
#define KEEP_FRAME() __asm__ __volatile__("")

extern agent_header agent;

/* Each attaches to its runtime, if the process has it. */
void jvm_start(void);
void node_start(void);
void python_start(void);
void lua_start(void);

bool agent_is_supported(void);
const char *agent_program_name(void);
const char *agent_path(void); /* of this library; or NULL */

/* One lock for all that threads share. It is held across fork. */
void agent_lock(void);
void agent_unlock(void);

/* Zeroed pages that the probe does not count, or NULL. Neither changes errno. */
void *agent_map(size_t size);
void agent_unmap(void *pages, size_t size);

uint64_t agent_now_ns(void);
uint64_t agent_cpu_ns(void); /* of the process */

typedef struct {
    uint64_t now_ns, cpu_ns;
} agent_moment;

agent_moment agent_now(void);
/* The time since then, less any in which a busy machine kept the process waiting. */
uint64_t agent_cost_ns(agent_moment began);

/* A thread that takes no signals, and calls `serve` for each request. */
void agent_start_thread(agent_runtime runtime, void (*serve)(void));

/* Fills a struct of function pointers from their names, each followed by a zero byte. Returns
 * whether all were found. */
bool agent_find_functions(void *library, const char *names, void *functions);
void *agent_find(void *library, const char *name); /* or NULL */

void agent_forget_error(void); /* of the dynamic loader */
