/* What the digest and the dashboard say of a session. */
#pragma once

#include "report/history/digest.h"
#include "report/render/document/document.h"

/* Where a run's report is: a URL for a page, and a path for text. The caller frees it. It may be
 * NULL, as may the function. */
typedef struct {
    char *(*locate)(const void *context, int64_t run_id, bool as_url);
    const void *context;
} run_linker;

const char *summary_outcome(const run_summary *summary); /* in a word or two */
tone tone_of_summary(const run_summary *summary);
tone tone_of_leak_state(leak_state state);

/* For a page alone: the text, as a link to the run's report if there is one. */
void html_add_run_link(pl_buffer *out, run_linker linker, int64_t run_id, const char *text);
/* A cell with such a link. */
void section_run_cell(document *d, run_linker linker, int64_t run_id, const char *text);
/* For a page alone: a mark for each of the latest runs, oldest first. */
void section_night_strip(document *d, const session_history *session, run_linker linker);
/* Its leaks, its broken runs and its latest run. */
void section_session(document *d, const session_history *session, run_linker linker);
