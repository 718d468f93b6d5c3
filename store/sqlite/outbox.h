/* Keeps undelivered messages across restarts. Nothing here waits, and all arguments are copied.
 *
 * A row belongs to the process that added it. Another may adopt it only once that process is gone,
 * so two that share a file never both send it. */
#pragma once

#include "store/sqlite/writer.h"

#define OUTBOX_KEEPS_S (3 * PL_DAY_S)

typedef struct store_outbox store_outbox;

typedef struct {
    char *message_id, *receiver, *body;
    double created_at;
} outbox_row;

typedef PL_LIST(outbox_row) outbox_rows;

store_outbox *store_outbox_open(store_writer *writer);
/* Leaves the remaining rows to others. Call it before the writer is closed. */
void store_outbox_close(store_outbox *outbox);

void store_outbox_add(store_outbox *outbox, const outbox_row *row);
void store_outbox_note_failure(store_outbox *outbox, const char *message_id, const char *receiver,
                               const char *cause);
void store_outbox_remove(store_outbox *outbox, const char *message_id, const char *receiver);

/* Starts to adopt the ownerless rows of these receivers, and to remove any that are too old. One
 * adoption at a time. */
void store_outbox_adopt(store_outbox *outbox, const pl_strings *receivers, double now);
/* Once the adoption is over, hands over its rows, oldest first, and returns true. */
bool store_outbox_take_adopted(store_outbox *outbox, outbox_rows *rows);

void outbox_rows_clear(outbox_rows *rows);
