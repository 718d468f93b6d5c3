/* The parts of a report that text, Markdown and the page have in common. Each adds nothing when it
 * has nothing to say; `most` bounds its rows. */
#pragma once

#include "report/history/run_report.h"
#include "report/render/document/document.h"
#include "report/text/explain.h"
#include "report/text/largest_stacks.h"
#include "report/text/ranking.h"

void section_series_table(document *d, const findings *found, const series_ranking *rows);
void section_heaps(document *d, const pl_profile *profile, bool only_custom, size_t most);
bool section_has_custom_heaps(const pl_profile *profile);
void section_largest_stacks(document *d, const largest_stacks *largest,
                            size_t most); /* the table alone */
void section_over_budget(document *d, const largest_stacks *largest, size_t most);
/* What a leak's growth follows and, if no stack explains it, where to look next. */
void section_clues(document *d, const findings *found);
void section_levels(document *d, const findings *found, size_t most);
/* The addresses that each snapshot of a UMDH log shares with the last. */
void section_shared_addresses(document *d, const findings *found, size_t most);
void section_nights(document *d, const run_report *r, size_t most);
void section_roles(document *d, const findings *found);
void section_role_heading(document *d, const findings *found); /* of one among several */
void section_crashes(document *d, const pl_recording *recording, size_t most);
void section_screenshots(document *d, const pl_recording *recording);
void section_alerts_and_marks(document *d, const pl_recording *recording, size_t most);
void section_sensitivity(document *d, const findings *found);
void section_notes(document *d, const findings *found, size_t most); /* and what was not seen */
void section_next_step(document *d, const run_report *r);
void section_last_output(document *d, const findings *found, size_t most);

/* And 3 more levels. */
void section_remainder(document *d, size_t count, size_t most, const char *noun);

size_t section_frame_count(const suspect *s); /* of those worth showing */
tone tone_of_series(const series_finding *finding);
tone tone_of_suspect(const suspect *s);

/* These return text that the caller frees. */
char *section_title(const pl_run *run);  /* arena, run 7 */
char *section_origin(const pl_run *run); /* when and where it ran, and what was measured */
char *section_stack(const suspect *s, size_t most); /* a line for each frame */
/* Holds 18 MiB in 960 blocks of heap malloc... */
char *section_holding(const run_report *r, const suspect *s);
/* What is lost and what holds the rest; the parts of a joined leak; the callers of a roll-up. */
void section_holders(document *d, const suspect *s);
/* Whether a leak is new or when it first appeared; NULL without earlier runs to tell by. */
char *section_novelty(const run_report *r, const summary_finding *finding);
char *section_news(const run_report *r); /* the same for the run as a whole, with what it fixed */
