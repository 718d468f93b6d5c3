/* Every call stack whose usage changed, with its first screening and the function to name. */
#pragma once

#include "report/stacks/moves.h"
#include "report/stacks/screening.h"

typedef struct {
    uint32_t stack;
    const pl_stack *record; /* of that number */
    uint32_t family;        /* its heap, and whether it is suppressed: no group spans two */
    bool suppressed, grouped;
    uint64_t names;        /* of all its frames */
    uint64_t site, caller; /* its headline and the next frame that is not plumbing, or 0 */
    pl_usage held;         /* at the end */
    screening screened;
} member;

typedef PL_LIST(member *) member_list;

/* What is worked out once for each location, as thousands of stacks share it. */
typedef struct {
    bool known, suppressed, suppressed_as_site;
    uint64_t names, innermost;
    uint64_t functions[2];    /* the innermost two that are not plumbing, or 0 */
    uint32_t function_number; /* of the first of them */
} location_facts;

typedef struct {
    const timeline *line;
    PL_LIST(member) changed, still;
    location_facts *locations;
    pl_index functions;
    releases released;
    double comparisons; /* how many stacks share the allowance of false alarms */
} members;

/* left_out is by stack, or NULL. */
members members_gather(const timeline *line, const bool *left_out);
void members_clear(members *all);

typedef void member_visitor(void *context, member_list list);
typedef enum { EACH_FAMILY, EACH_SITE } member_grouping;

/* Visits those that are not in a group yet. Within a site, those of the same names are adjacent. */
void members_visit(members *all, member_grouping by, member_visitor *visit, void *context);
