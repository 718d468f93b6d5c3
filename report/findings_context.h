/* What the other series and the call stacks say about a series. A part of findings.c. */
#pragma once

#include "report/findings.h"

/* Names growth of process/private that lies in the allocator's free space. */
bool findings_weigh_slack(findings *found, double until_s, pl_error *err);
/* Lets the stacks of a few imported snapshots settle totals that are too short to judge. */
void findings_weigh_snapshots(findings *found);
/* Marks growth that --tolerate or --suppress lets pass. */
void findings_weigh_tolerance(findings *found);
