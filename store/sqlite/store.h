/* The SQLite file. Use each store from one thread at a time; any number may share a file. */
#pragma once

#include "store/model/recording.h"

typedef struct store store;

typedef enum {
    STORE_READ,   /* the file must exist */
    STORE_UPDATE, /* the file must exist */
    STORE_CREATE, /* made if missing, private to its owner */
} store_access;

/* Brings an older file up to date. Refuses, unchanged, one that is not ours or is newer. With no
 * path, the store is in memory and ends with this connection. */
store *store_open(const char *path, store_access access, pl_error *err);
void store_close(store *s);             /* accepts NULL */
const char *store_path(const store *s); /* absolute */
/* Fails once the file has been deleted or replaced: what is written then, nobody can read. */
bool store_check_in_place(const store *s, pl_error *err);

/* A run whose plateau has died comes back as interrupted. */
bool store_load_run(store *s, int64_t id, pl_run *run, pl_error *err);
/* RUN as users type it: an id, a name (its latest run), or NULL for the latest of all. */
bool store_find_run(store *s, const char *text, int64_t *id, pl_error *err);

typedef struct {
    bool without_profile;
    bool without_details; /* of the events */
    double window_s;      /* load only this much of the latest readings; 0: all */
} store_load_options;

/* Fills an empty recording, which fetches its readings through s: clear it before closing s. */
bool store_load(store *s, int64_t id, const store_load_options *options, pl_recording *recording,
                pl_error *err);
/* Stores a whole recording, or nothing, and sets its run's id. */
bool store_save(store *s, pl_recording *recording, pl_error *err);
