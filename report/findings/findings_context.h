/* What the other series and the call stacks say about a series. A part of findings.c. */
#pragma once

#include "report/findings/findings.h"

/* Revises the verdicts that the series got by themselves: by their stacks, by what --suppress and
 * --tolerate let pass, and by the allocator's free space. until_s is as in findings_options. */
bool findings_weigh_context(findings *found, double until_s, pl_error *err);
