/* The target's output, as the lines that a person would see, until the script consumes them. */
#pragma once

#include "scenarios/engine/pattern.h"
#include "store/base/buffer.h"

/* A line without an end counts as one after this many ticks of silence. */
enum { INBOX_TICK_MS = 50, INBOX_QUIET_TICKS = 5 };

typedef struct inbox inbox;

inbox *inbox_open(void);
void inbox_close(inbox *box);

void inbox_feed(inbox *box, int stream, const char *bytes, size_t size); /* stream is 1 or 2 */
/* While this holds, call inbox_tick every INBOX_TICK_MS. */
bool inbox_needs_ticks(const inbox *box);
void inbox_tick(inbox *box);

/* A terminal will show this text again. */
void inbox_ignore_echo(inbox *box, const char *bytes, size_t size);
/* Applies to the lines that wait and to all later ones. */
bool inbox_fail_on(inbox *box, const char *text, pl_error *err);
/* The first line that matched such a pattern, or NULL. */
const char *inbox_failure(const inbox *box);

/* Names the line to look for. No flood pushes it out. The result is borrowed until the next call.
 */
const pattern *inbox_await(inbox *box, const char *text, pl_error *err);
/* Consumes up to the first awaited line, which is borrowed until the next call. */
bool inbox_take(inbox *box, span *line);
void inbox_discard(inbox *box);
/* Nobody will take lines any more. */
void inbox_stop_keeping(inbox *box);

/* Appends a line as it would look on a screen: without escapes, and with backspaces applied. */
void inbox_add_visible(pl_buffer *out, span raw);
