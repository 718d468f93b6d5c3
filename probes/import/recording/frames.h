/* Puts call stacks into a profile, with each module and location stored once. */
#pragma once

#include "probes/import/parse/regex.h"
#include "store/model/profile.h"

#define IMPORT_HEAP "heap"
#define IMPORT_TOO_LARGE "more than 2 million stacks or 1 PB, the limits"
#define IMPORT_MAX_STACKS 2000000
#define IMPORT_MAX_FRAMES 256 /* of one stack; outer ones are dropped */

typedef struct {
    uint64_t start, end;
    uint64_t offset; /* of start, within the module */
    uint32_t module;
} frame_mapping;

/* Zeroed but for the profile. */
typedef struct {
    pl_profile *profile;
    pl_index modules, locations, stacks;
    PL_LIST(frame_mapping) mappings; /* they hold for one snapshot */
    bool mappings_sorted;
    PL_LIST(uint32_t) path; /* the locations of the stack under way, innermost first */
    PL_LIST(pl_usage) held; /* by stack, in the snapshot under way */
} frame_table;

void frames_map(frame_table *table, const char *path, frame_mapping where);
/* Each returns a location. */
uint32_t frames_at_address(frame_table *table, uint64_t address);
/* Any text may be missing. */
uint32_t frames_named(frame_table *table, regex_span module, uint64_t offset, regex_span function,
                      regex_span file, uint32_t line);
/* Adds to what the stack under way holds, and starts the next. Returns false past a limit. */
bool frames_count(frame_table *table, double bytes, double blocks);
/* Records what was counted as that snapshot's, or with PL_NONE forgets it. */
void frames_end_snapshot(frame_table *table, uint32_t snapshot);
void frame_table_clear(frame_table *table);
