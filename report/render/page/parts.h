/* The sections of the HTML page. Each adds nothing when it has nothing to say. */
#pragma once

#include "report/render/sections/sections.h"
#include "report/text/phrases.h"

void page_add_verdict(document *d, const run_report *r);
void page_add_lead_chart(document *d, const findings *found);
void page_add_memory(document *d, const findings *found, const largest_stacks *largest);
void page_add_suspects(document *d, const run_report *r);
void page_add_source(document *d, const pl_run *run, const pl_frame *frame);
void page_add_flame_graphs(document *d, const findings *found);
void page_add_cycle_time(document *d, const pl_recording *recording);
void page_add_nights(document *d, const run_report *r);

/* The id of an element that each role has. The worst role's is the name alone. */
phrase page_id(const findings *found, const char *name);
/* A heading in plain words, with the series' own name beside it. */
void page_series_title(document *d, const char *name);
/* One of a row of bars in <div class="bars">; height runs from 0 to 1. */
void page_bar(document *d, tone t, double width, double height, const char *hover_text);
