/* A leak's life in words. The report, the digest, the dashboard and `compare` all say these. The
 * caller frees what they return. */
#pragma once

#include "report/history/leak_lives.h"
#include "report/text/phrases.h"

char *leak_name(const summary_finding *finding); /* plant_tree (libfoliage.so) in server */
phrase leak_pace(const run_summary *summary, const summary_finding *finding); /* +60 KiB/cycle */
phrase phrase_run(const pl_run *run); /* run 7, on 2026-01-31 22:00, at revision 3f2a9c1b0d */
/* As it stands after that run; NULL if there is nothing to tell. */
char *leak_story(const leak_life *life, int64_t run_id);
/* The command that finds the commit which began the episode, or NULL if none can be given. */
char *leak_bisect_command(const leak_life *life);
