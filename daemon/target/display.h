/* The display on which a session's programs have their windows, through plateau-window. */
#pragma once

#include <uv.h>

#include "store/base/json.h"
#include "store/model/workload.h"

typedef struct display display;

/* Both are as in scenarios/window/main.c, and valid during the call. */
typedef void display_done(void *context, const json_t *request, const json_t *answer);

display *display_open(uv_loop_t *loop, const pl_workload *workload); /* starts nothing; borrows */
/* Each is answered once and in order, never from within the call. The first of them needs
 * workload->display. */
void display_start_virtual(display *d, display_done *done, void *context);
void display_request(display *d, const char *name, int tree, const char *text, int64_t x, int64_t y,
                     display_done *done, void *context);
bool display_is_used(const display *d);
const pl_strings *display_variables(const display *d); /* that lead a program to a virtual one */
void display_close(display *d); /* nothing more is answered; the loop frees it later */
