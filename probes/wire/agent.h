/* What the agent, which looks into collected runtimes, shows to plateau. It lies in the agent's own
 * data, where plateau reads and writes it from outside. So it needs no descriptor, and a forked
 * child has a true copy. Nothing in it is trusted by the reader. */
#pragma once

#include <stdatomic.h>
#include <stdint.h>

#define AGENT_MAGIC 0x31746e6567616c70u /* "plagent1" */
#define AGENT_MAX_FRAMES (1u << 16)
#define AGENT_MAX_STACKS (1u << 17)
#define AGENT_MAX_TEXT (4u << 20)
#define AGENT_MAX_DEPTH 24
#define AGENT_NEW "new " /* and a class: the innermost frame, where the runtime tells that */

typedef enum { AGENT_JVM, AGENT_V8, AGENT_PYTHON, AGENT_LUA, AGENT_RUNTIMES } agent_runtime;

typedef struct {
    uint32_t function, file; /* into the text, which begins with an empty string */
    uint32_t line;
} agent_frame;

/* A frame, and the earlier stack that called it. Stack 0 is empty. With AGENT_KEPT_BY, `caller` is
 * the whole stack that made a block, and the rest of `frame` is that of a container which has it.
 */
#define AGENT_KEPT_BY (1u << 31)
#define AGENT_REUSED (1u << 30) /* too: the block may have been made for an earlier object */

typedef struct {
    uint32_t caller, frame;
} agent_stack;

typedef struct {
    int64_t bytes, blocks;
} agent_usage;

/* The field that holds so much of a stack's bytes. Its name is the function of a frame. */
typedef struct {
    int64_t bytes;
    uint64_t frame; /* or 0 */
} agent_holder;

typedef enum { AGENT_ABSENT, AGENT_ATTACHED, AGENT_UNKNOWN_VERSION } agent_state;

/* plateau raises `asked`. The agent copies it to `noticed` when the runtime next runs, and to
 * `answered` once the fields below hold what a collection has left. */
typedef struct {
    _Atomic uint32_t asked, noticed, answered;
    _Atomic uint32_t state;
    _Atomic int32_t missed; /* heaps of this runtime that are not in the answer */
    uint32_t usage_count;
    uint64_t usage; /* the address of an agent_usage for each stack */
    int64_t live_bytes;
    uint64_t cost_ns; /* of all collections so far */
    /* The JVM alone: plateau sets this, and asks. Then it is the address of an agent_holder for
     * each stack, or 0. */
    _Atomic uint64_t holders;
} agent_mailbox;

#define AGENT_WANTS_HOLDERS 1

/* The three tables only grow. An item is complete before it counts. */
typedef struct {
    uint64_t magic;
    int32_t pid; /* in its own namespace; the child of a vfork shows its parent's */
    _Atomic uint32_t text_size, frame_count, stack_count;
    uint64_t text, frames, stacks; /* addresses */
    agent_mailbox mailboxes[AGENT_RUNTIMES];
} agent_header;
