/* Many runs at a glance: the digest of a night, and the list of nights. */
#pragma once

#include "report/render/document/style.h"
#include "store/sqlite/history.h"

typedef struct {
    run_summaries runs;                         /* oldest first; every one has been judged */
    PL_LIST(const summary_finding *) new_leaks; /* for each run: its worst new one, or NULL */
    double since;                               /* Unix time, or 0 */
    const char *link; /* in HTML, a run's id is appended to this to link to it; or NULL */
} digest;

/* Fills a zeroed digest. Clear it even after a failure. */
bool digest_load(store *s, const summary_filter *filter, digest *out, pl_error *err);
void digest_clear(digest *d);

/* The caller frees what these return. */
char *digest_subject(const digest *d); /* 5 runs: 1 crashed, 2 leak (1 new), 2 bounded */
char *digest_render(const digest *d, report_style style);      /* worst first */
char *digest_render_list(const digest *d, report_style style); /* a row for each, by age */
