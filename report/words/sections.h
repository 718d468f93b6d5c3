/* The parts of a report that text, Markdown and the page have in common. Each adds nothing when it
 * has nothing to say; `most` bounds its rows. */
#pragma once

#include "report/document/document.h"
#include "report/report.h"
#include "report/words/ranking.h"

void section_series_table(document *d, const findings *found, const series_ranking *rows);
void section_levels(document *d, const findings *found, size_t most);
/* The addresses that each snapshot of a UMDH log shares with the last. */
void section_shared_addresses(document *d, const findings *found, size_t most);
void section_nights(document *d, const run_report *r, size_t most);
void section_alerts_and_marks(document *d, const pl_recording *recording, size_t most);
void section_limits(document *d, const findings *found, size_t most); /* what was not seen */
void section_last_output(document *d, const findings *found, size_t most);

tone tone_of_series(const series_finding *finding);
tone tone_of_suspect(const suspect *s);

/* These return text that the caller frees. */
char *section_title(const pl_run *run);  /* arena, run 7 */
char *section_origin(const pl_run *run); /* when and where it ran, and what was measured */
char *section_stack(const suspect *s, size_t most); /* a line for each frame */
/* Holds 18 MiB in 960 blocks of heap malloc... */
char *section_holding(const run_report *r, const suspect *s);
/* Whether a leak is new or when it first appeared; NULL without earlier runs to tell by. */
char *section_novelty(const run_report *r, const summary_finding *finding);
const summary_finding *section_worst_leak(const run_summary *summary); /* or NULL */
