/* What the probe shares with its reader: one segment of memory per process.
 *
 * On Linux the probe makes the segment and marks it removed at once. So it needs no descriptor and
 * no file, the kernel frees it with its last user, and the reader can still attach to it by its
 * number. Nothing in it is trusted by the reader, and nothing that the reader writes is an address.
 */
#pragma once

#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define WIRE_MAGIC 0x756165746c70u /* "plteau" */
#define WIRE_VERSION 2
#define WIRE_PAGE 4096

/* A segment's size is a power of two less this, which tells it from other programs' segments. */
#define WIRE_SIZE_MARK 2143
#define WIRE_SMALLEST_SEGMENT (1u << 20)

static inline bool wire_is_segment_size(uint64_t size)
{
    size += WIRE_SIZE_MARK;
    return size >= WIRE_SMALLEST_SEGMENT && !(size & (size - 1));
}

#define WIRE_MODE_VARIABLE "PLATEAU_PROBE" /* counts, stacks (the default) or full */

/* DOORBELL:SECRET:FILTERS in hex, set by the launcher. It is itself under that many seccomp
 * filters.
 */
#define WIRE_HOST_VARIABLE "PLATEAU_PROBE_HOST"

/* PID:NAMESPACE in hex, set by the launcher: the process whose helpers may pause the program. */
#define WIRE_READER_VARIABLE "PLATEAU_PROBE_READER"

#define WIRE_ZEROING_VARIABLE "PLATEAU_PROBE_ZEROING" /* 0 leaves new blocks as they are */

/* Set by a user who knows that the program's seccomp filter allows the probe's system calls. */
#define WIRE_SECCOMP_VARIABLE "PLATEAU_PROBE_UNDER_SECCOMP"

#define WIRE_MAX_FRAMES 256
#define WIRE_MAX_THREADS 8192
#define WIRE_MAX_MODULES 4096
#define WIRE_MAX_LOCATIONS (1u << 20)
#define WIRE_MAX_STACKS (1u << 18)
#define WIRE_MAX_HEAPS (WIRE_FIRST_CUSTOM_HEAP + 253)
#define WIRE_MAX_GAUGES 128
#define WIRE_NAME_SIZE 96

typedef uint32_t wire_offset; /* from the segment's start; 0 for none */

/* Items that never move, in chunks that double in size. An item is complete before it counts. */
#define WIRE_FIRST_CHUNK 16
#define WIRE_CHUNKS 20
typedef struct {
    _Atomic uint32_t count;
    wire_offset chunks[WIRE_CHUNKS];
} wire_table;

static inline uint32_t wire_chunk_of(uint32_t index)
{
    return 31 - __builtin_clz(index / WIRE_FIRST_CHUNK + 1);
}

static inline uint32_t wire_chunk_start(uint32_t chunk)
{
    return WIRE_FIRST_CHUNK * ((1u << chunk) - 1);
}

/* Call stacks */

typedef struct {
    wire_offset path;
    uint32_t path_size;
    uint64_t address; /* where it was first loaded */
    uint32_t build_id_size;
    uint8_t build_id[36];
} wire_module;

typedef uint64_t wire_location; /* the module's number above a 48-bit offset */
#define WIRE_MODULE_SHIFT 48
#define WIRE_GENERATED_CODE 0 /* the location that stands for any address outside the modules */

typedef struct {
    wire_offset locations; /* their numbers as uint32_t, innermost first */
    uint32_t depth;
    uint32_t heap; /* the system heap of its blocks; 0 for malloc */
} wire_stack;

/* Stack 0 is unused, so that no block's shadow word is zero. */
#define WIRE_UNKNOWN_STACK 1

/* malloc's counters. Each thread adds to its own without locks, so only their sums make sense. */

typedef struct {
    int64_t bytes, blocks;
} wire_counter;

#define WIRE_PAGE_COUNTERS 256

typedef struct {
    int64_t bytes, allocations, frees;
} wire_totals;

typedef struct {
    int64_t bytes, allocations, frees;
    uint64_t resized, resized_bytes; /* the block within realloc, which the shadow then lacks */
    wire_offset heap_totals; /* with WIRE_SYSTEM_HEAPS: wire_totals by heap, in place of those */
    wire_offset counter_pages[WIRE_MAX_STACKS / WIRE_PAGE_COUNTERS]; /* absent for counts */
} wire_thread;

/* malloc's blocks. The shadow is in the probe's private memory: a word for each 32 bytes of address
 * space where a block starts, in leaves of a page. Allocators other than glibc pack small blocks
 * closer, so those are filed under a fine key, which spreads them four times as wide. */

#define WIRE_GRANULE_SHIFT 5
#define WIRE_LEAF_WORDS 512
#define WIRE_LEAF_SHIFT 14
#define WIRE_FINE_KEY (1ull << 50)

/* From the lowest bit: size, whether that is in pages, the address within the granule in steps of
 * 8, stack, stamp. */
#define WIRE_SIZE_IN_PAGES (1ull << 26)
#define WIRE_PLACE_SHIFT 27
#define WIRE_STACK_SHIFT 29
#define WIRE_STAMP_SHIFT 47
#define WIRE_HIGHEST_STAMP (UINT64_MAX >> WIRE_STAMP_SHIFT)

static inline uint64_t wire_word_size(uint64_t word)
{
    uint64_t size = word & (WIRE_SIZE_IN_PAGES - 1);
    return __builtin_expect(word & WIRE_SIZE_IN_PAGES, 0) ? size * WIRE_PAGE : size;
}

static inline uint32_t wire_word_stack(uint64_t word)
{
    return word >> WIRE_STACK_SHIFT & (WIRE_MAX_STACKS - 1);
}

static inline uint64_t wire_word_address(uint64_t word, uint64_t key)
{
    return key & WIRE_FINE_KEY ? (key - WIRE_FINE_KEY) / 4
                               : key + (word >> WIRE_PLACE_SHIFT & 3) * 8;
}

/* A page that is followed by its leaves. */
#define WIRE_BATCH_LEAVES 127
typedef struct {
    uint64_t previous; /* the address of the batch before, or 0 */
    uint64_t count;
    uint64_t keys[WIRE_BATCH_LEAVES]; /* of each leaf's first word */
} wire_batch;

/* A block that was in the process heap of Windows when the probe started. It may be gone since. */
#define WIRE_MAX_EARLY_BLOCKS 65536
typedef struct {
    uint64_t address, size;
} wire_early_block;

/* The other heaps, which are kept under a lock. */

enum {
    WIRE_HEAP_MMAP,
    WIRE_HEAP_STACKS,
    WIRE_HEAP_ALLOCATOR,   /* what jemalloc and its like have mapped; only the breakdown uses it */
    WIRE_HEAP_RESERVED,    /* address space that may yet become part of WIRE_HEAP_MMAP */
    WIRE_HEAP_DESCRIPTORS, /* each of size 1, with its number as its address */
    WIRE_HEAP_GL,
    WIRE_HEAP_GL_IMAGES, /* the levels and faces of textures; only the probe uses it */
    WIRE_HEAP_VULKAN,
    WIRE_FIRST_CUSTOM_HEAP,
};

typedef enum {
    WIRE_NO_KIND,
    WIRE_TEXTURE,
    WIRE_BUFFER,
    WIRE_RENDERBUFFER,
    WIRE_DEVICE_MEMORY,
    /* Of a handle on Windows. */
    WIRE_EVENT,
    WIRE_MUTEX,
    WIRE_SEMAPHORE,
    WIRE_TIMER,
    WIRE_SECTION,
    WIRE_FILE,
    WIRE_KEY,
    WIRE_THREAD,
    WIRE_PROCESS,
    WIRE_JOB,
    WIRE_COMPLETION_PORT,
    WIRE_TOKEN,
} wire_kind;

typedef struct {
    int64_t bytes, blocks, peak_bytes;
    int64_t allocations, frees, unmatched_frees, late_frees;
    int64_t budget_bytes;
    uint32_t newest_block;
    uint16_t id;
    uint8_t budget_broken;
    uint8_t full;      /* a block was turned away */
    uint8_t is_system; /* its blocks are in the shadow, and its counters with the threads */
    char name[WIRE_NAME_SIZE];
} wire_heap;

/* What one stack holds of one kind in one heap. */
typedef struct {
    uint16_t heap, kind;
    uint32_t stack;
    wire_counter held;
    wire_offset path; /* of descriptors: the first absolute one that was opened */
    uint32_t path_size;
} wire_account;

/* Block 0 is unused, so that 0 ends a list. */
typedef struct {
    uint64_t address, size, unfreed_size, metadata;
    uint64_t born_ns;       /* CLOCK_MONOTONIC */
    uint64_t replaced_size; /* of the block that was here before, while its free is awaited */
    uint32_t account, stamp, thread;
    uint32_t newer, older, same_bucket;
    uint16_t heap;
    uint8_t live;
} wire_block;

typedef struct {
    _Atomic int64_t value;
    char name[WIRE_NAME_SIZE];
} wire_gauge;

/* Shared memory that the process made, in a ring. It can outlast the process, and any other can
 * remove it, so the reader follows it from there. */

#define WIRE_SHARED_OBJECTS 4096
typedef struct {
    uint64_t id; /* the inode of a file in /dev/shm, or the number of a System V segment */
    uint32_t stack;
    uint32_t device; /* of the file; 0 for a segment */
} wire_shared_object;

/* Calls. The probe posts one in a ring, connects to the doorbell, hangs up, and waits a bounded
 * time for `answered` to reach it. */

typedef enum {
    WIRE_CALL_NOTIFY,
    WIRE_CALL_CYCLE,
    WIRE_CALL_BUDGET_BROKEN,
    WIRE_CALL_CRASH, /* `heap` is the number of its stack, and `level` names its cause */
} wire_call_kind;

#define WIRE_CALLS 64
typedef struct {
    uint32_t kind, heap;
    char level[128];
} wire_call;

/* The header */

enum {
    WIRE_WITH_STACKS = 1 << 0,
    WIRE_FORKED = 1 << 1,
    WIRE_INHERITS_ARENAS = 1 << 2, /* it was forked from a process with threads */
    WIRE_GLIBC_MALLOC = 1 << 3,
    WIRE_OWN_MALLOC = 1 << 4, /* calls to malloc do not reach the probe */
    WIRE_SANITIZED = 1 << 5,
    WIRE_EXITING = 1 << 6,
    WIRE_LOST_STACKS = 1 << 7,
    WIRE_LOST_BLOCKS = 1 << 8,
    WIRE_LOST_THREADS = 1 << 9,
    WIRE_LOST_NAMES = 1 << 10, /* too many custom heaps or gauges */
    WIRE_LOST_CALLS = 1 << 11,
    WIRE_LOST_LOCK = 1 << 12,
    WIRE_SHADOW_FULL = 1 << 13,
    WIRE_SANDBOXED = 1 << 14,
    WIRE_WITHDRAWN = 1 << 15, /* it gave its memory back, because the program needed it */
    WIRE_LOST_HOOKS = 1 << 16,
    WIRE_SYSTEM_HEAPS = 1 << 30, /* as on Windows: several, in place of the one malloc */

    WIRE_STOPPED = WIRE_SANDBOXED | WIRE_WITHDRAWN, /* it records no more */
};

typedef struct {
    _Atomic uint64_t magic; /* written last */
    uint32_t version;
    _Atomic uint32_t flags;
    uint64_t secret;
    uint64_t inherited_break; /* the end of the brk heap at the fork */

    /* Written by the reader. */
    _Alignas(64) _Atomic uint32_t stamp; /* stands for the epoch; 0 until a reader attaches */
    _Atomic uint32_t period;             /* goes up by one after a cycle or a while; see gates.h */
    uint32_t highest_stamp;              /* a later reader numbers its own from here */
    _Atomic uint32_t abort_over_budget;
    _Atomic uint64_t doorbell; /* the reader's, or 0 */
    _Atomic uint32_t taken, answered;

    _Alignas(64) _Atomic uint32_t posted;
    wire_offset calls;
    _Atomic uint32_t declarations; /* goes up when a custom heap, its name or its budget is new */

    wire_offset shared_objects;
    _Atomic uint32_t shared_object_count;

    /* What the probe adds to its process. */
    _Atomic uint64_t shared_bytes, private_bytes, virtual_bytes, mappings;

    _Atomic uint64_t newest_batch;
    wire_table threads; /* of wire_offset */
    wire_table modules, locations, stacks, heaps, accounts, blocks, gauges;
    wire_table early_blocks;
} wire_header;
