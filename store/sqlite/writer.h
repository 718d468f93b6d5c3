/* Writes to the store on a thread of its own, so that a slow disk or a locked file never holds up
 * the caller. Jobs run in order and are committed within half a second. */
#pragma once

#include "store/sqlite/store.h"

typedef struct store_writer store_writer;

typedef struct {
    /* Runs on the writer's thread, and again if its transaction has to be repeated. May be NULL. */
    bool (*write)(store *s, void *payload, pl_error *err);
    void (*release)(void *payload); /* once it is committed or lost; may be NULL */
    void *payload;
    size_t size; /* about how much memory the payload holds */
} store_job;

store_writer *store_writer_open(const char *path, pl_error *err);
const char *store_writer_path(const store_writer *writer); /* absolute */
/* A second connection to the file, which lasts as long as the writer, since opening one costs more
 * than loading a young run. For one thread at a time. NULL on failure. */
store *store_writer_reader(store_writer *writer, pl_error *err);

/* Never waits for the disk. Any thread may call it. */
void store_writer_add(store_writer *writer, store_job job);

/* Waits until all that was added is committed, or has failed to be. Not for the loop's thread. */
bool store_writer_flush(store_writer *writer, pl_error *err);
/* Commits what was added at once, and waits a moment for it. Not for the loop's thread. */
void store_writer_catch_up(store_writer *writer);

/* A locked file is retried until the backlog reaches its bound. After that, or after any other
 * failure, the waiting jobs are lost and this count rises; err gets the latest cause. */
uint64_t store_writer_losses(store_writer *writer, pl_error *err);

void store_writer_close(store_writer *writer); /* flushes first; accepts NULL */
