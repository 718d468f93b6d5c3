/* Finds a tree's window, and brings it to the front. */
#include "probes/process/meter.h"
#include "scenarios/window/windows/desktop_state.h"

enum { ANSWER_WAIT_MS = 2000 };

desktop *desktop_open(pl_error *err)
{
    HDESK input = OpenInputDesktop(0, FALSE, DESKTOP_READOBJECTS);
    if (!input) {
        pl_fail(err, "there is no desktop that takes input; log on, and keep the screen unlocked");
        return NULL;
    }
    CloseDesktop(input);
    return PL_NEW(desktop);
}

desktop *desktop_open_virtual(int width, int height, const char *folder, pl_strings *environment,
                              pl_error *err)
{
    (void)width, (void)height, (void)folder, (void)environment;
    pl_fail(err, "Windows has no virtual display, since only the visible desktop takes input; "
                 "leave out --display");
    return NULL;
}

typedef struct {
    const pid_list *members;
    HWND largest;
    int64_t area;
} window_search;

static BOOL CALLBACK consider(HWND window, LPARAM context)
{
    window_search *search = (window_search *)context;
    DWORD owner = 0;
    GetWindowThreadProcessId(window, &owner);
    RECT inside;
    if (!IsWindowVisible(window) || !GetClientRect(window, &inside))
        return TRUE;
    int64_t area = IsIconic(window) ? 1 : (int64_t)inside.right * inside.bottom;
    PL_EACH (pid, *search->members) {
        if ((DWORD)*pid == owner && area > search->area) {
            search->largest = window;
            search->area = area;
        }
    }
    return TRUE;
}

/* A job's id is odd; see job.h. */
HWND window_of_tree(int tree)
{
    process_meter *meter =
        process_meter_open(tree, tree % 2 ? TREE_SUPERVISED : TREE_WITH_ROOT, &(pl_error){ 0 });
    if (!meter)
        return NULL;
    window_search search = { .members = &process_meter_find(meter)->with_memory };
    EnumWindows(consider, (LPARAM)&search);
    process_meter_close(meter);
    return search.largest;
}

bool window_answers(HWND window, unsigned wait_ms)
{
    return SendMessageTimeoutW(window, WM_NULL, 0, 0, SMTO_NORMAL, wait_ms, NULL);
}

/* A dialog of the window's own takes the keys in its place. */
static bool is_in_front(HWND window)
{
    HWND front = GetForegroundWindow();
    return front && (front == window || GetAncestor(front, GA_ROOTOWNER) == window);
}

desktop_outcome desktop_focus(desktop *d, int tree, pl_error *err)
{
    HWND window = d->focused = window_of_tree(tree);
    if (!window || !window_answers(window, ANSWER_WAIT_MS)) {
        pl_fail(err, window ? "does not answer through its window" : "has no window");
        return DESKTOP_WAIT;
    }
    if (IsIconic(window))
        ShowWindowAsync(window, SW_RESTORE);
    if (!is_in_front(window)) {
        /* Only the source of the latest input may change the foreground window. */
        SendInput(1, &(INPUT){ .type = INPUT_MOUSE }, sizeof(INPUT));
        SetForegroundWindow(window);
        window_answers(window, ANSWER_WAIT_MS);
    }
    if (is_in_front(window) && !IsIconic(window))
        return DESKTOP_DONE;
    pl_fail(err, "has a window that cannot be brought to the front");
    return DESKTOP_WAIT;
}
