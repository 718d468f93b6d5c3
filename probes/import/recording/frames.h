/* Puts call stacks into a profile, with each module and location stored once. */
#pragma once

#include "store/model/profile.h"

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
    pl_index modules, locations;
    PL_LIST(frame_mapping) mappings;
    bool mappings_sorted;
} frame_table;

void frames_map(frame_table *table, const char *path, frame_mapping where);
/* Forgets the mappings, which held for one snapshot. */
void frames_unmap(frame_table *table);
/* Each returns a location. */
uint32_t frames_at_address(frame_table *table, uint64_t address);
/* Any text may be NULL. */
uint32_t frames_named(frame_table *table, const char *module, uint64_t offset, const char *function,
                      const char *file, uint32_t line);
void frames_clear(frame_table *table);
