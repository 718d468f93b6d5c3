/* The words that every format shares. Returned strings hold outside text as it came, so they still
 * need escaping; the caller frees those that are not const. */
#pragma once

#include "report/findings/findings.h"
#include "report/text/names.h"
#include "report/text/phrases.h"

/* Its rate; where that is unknown or over, what it holds. */
/* What a suspect's blocks are counted as, "thread" say; NULL if it is told in bytes. */
const char *wording_suspect_noun(const suspect *s);
phrase phrase_suspect_amount(const suspect *s, double amount); /* of its own unit */
phrase phrase_suspect_figure(const findings *found, const suspect *s);
bool wording_counts_cycles(
    const findings *found); /* a rate per cycle says more than one per hour */

char *wording_headline(const findings *found);
char *wording_role_headline(const findings *found); /* without a word of the others */
/* Valid: completed 960 cycles in 8 h */
char *wording_validity(const pl_run *run, bool valid);
/* The memory that a bounded run did not see into, as a clause; or empty. */
phrase phrase_unseen(const findings *found);
/* How small a leak a bounded run could have seen, or NULL. */
char *wording_sensitivity(const findings *found);
/* One word or two for a whole run: the verdict, or what outranks it. */
const char *wording_outcome(const pl_run *run, pl_verdict verdict, pl_exit_status status);

/* The verdict, with what keeps a leak from failing the run. */
const char *wording_series_verdict(const series_finding *finding);
const char *wording_suspect_verdict(const suspect *s);
char *wording_function(const suspect *s);     /* the one to open */
const char *wording_module(const suspect *s); /* its module, or NULL */
char *wording_suspect_place(const suspect *s);
/* How many frames are left without the C library's start of the process or thread. */
size_t wording_frames_within_main(const pl_shown_frames *frames);
char *wording_source(const pl_frame *frame); /* foliage.c:41, or empty */
/* How to get source lines for that function, if they are missing; else NULL. */
const char *wording_symbol_hint(const pl_profile *profile, const suspect *s);
