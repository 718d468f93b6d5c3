/* Many runs at a glance: the digest of a night, and the list of nights. */
#pragma once

#include "report/render/sections/session_entries.h"

typedef struct {
    const digest *runs;
    run_linker linker;
} digest_view;

/* The caller frees what these return. */
char *
digest_subject(const digest *d); /* 5 runs: 1 crashed, 2 leak (1 new), 2 bounded; 1 leak fixed */
char *digest_render(const digest_view *view, report_style style); /* by session, worst first */
char *digest_render_list(const digest_view *view,
                         report_style style); /* a row for each run, by age */
