/* The system's windows, keyboard and pointer. Each call returns within a few seconds. A window is
 * named by `tree`: a child_tree_id, or a watched process. It is the largest that the tree shows. */
#pragma once

#include <stdint.h>

#include "store/base/memory.h"

typedef struct desktop desktop;

typedef enum {
    DESKTOP_DONE,
    DESKTOP_WAIT, /* nothing was done; err says why, to follow a program's name: "has no window" */
    DESKTOP_ERROR,
} desktop_outcome;

/* The one that the environment names. */
desktop *desktop_open(pl_error *err);
/* A new one, which ends with our process tree. It may keep files in the folder. Appends the
 * variables that lead a program to it. */
desktop *desktop_open_virtual(int width, int height, const char *folder, pl_strings *environment,
                              pl_error *err);

/* Gives the window the keyboard, and is done once its program takes input. */
desktop_outcome desktop_focus(desktop *d, int tree, pl_error *err);

/* These three act on the window that has just been given the focus. They hold keys and buttons down
 * until the program has seen them. */
bool desktop_press(desktop *d, const pl_strings *keys, pl_error *err); /* "ctrl", "n" */
bool desktop_type(desktop *d, uint32_t character, pl_error *err);
typedef enum { BUTTON_LEFT, BUTTON_MIDDLE, BUTTON_RIGHT } pointer_button;
bool desktop_click(desktop *d, int x, int y, pointer_button button, pl_error *err);

typedef struct {
    int width, height;
    uint8_t *rgb; /* three bytes a pixel, from the top; the caller frees it */
} picture;

/* With or_last, a window that has gone is shown as it last was, where that is known. */
desktop_outcome desktop_capture(desktop *d, int tree, bool or_last, picture *taken, pl_error *err);
