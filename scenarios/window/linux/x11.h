/* What the files of this folder share. */
#pragma once

#include <xcb/xcb.h>

#include "scenarios/window/desktop.h"

struct desktop {
    xcb_connection_t *x;
    xcb_screen_t *screen;
    bool is_virtual;
    xcb_window_t window; /* that has been given the focus */
    bool answers_pings;
    uint32_t pings;
    uint64_t answered_at_ns; /* the latest */
    xcb_keycode_t spare_key; /* the latest that was given a symbol */
};

/* Of the tree's largest window, on the screen; 0 if it shows none. */
xcb_window_t x11_find_window(desktop *d, int tree, xcb_rectangle_t *place);
bool x11_place_of(desktop *d, xcb_window_t window, xcb_rectangle_t *place);
/* Waits until the focused window's program has read all that was sent so far. False if time runs
 * out first, true at once if the program cannot tell. */
bool x11_ping(desktop *d, int timeout_ms);
void x11_sync(desktop *d); /* waits for the server alone */
