/* What the files of desktop.h share on Windows. */
#pragma once

#include "scenarios/window/desktop.h"
#include "store/base/os/windows/win32.h"

struct desktop {
    HWND focused;
};

HWND window_of_tree(int tree); /* the largest that it shows, or NULL */
/* Whether the window's thread asks for its messages within this time. */
bool window_answers(HWND window, unsigned wait_ms);
