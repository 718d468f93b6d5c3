/* Finds a process tree's window, and gives it the focus. */
#include <poll.h>
#include <stdio.h>
#include <string.h>
#include <uv.h>
#include <xcb/res.h>
#include <xcb/xtest.h>

#include "scenarios/window/linux/x11.h"

enum {
    MAX_FRAME_DEPTH = 3, /* a window manager puts each window into a frame or two */
    SMALLEST_SIDE = 16,  /* toolkits keep smaller windows for their own ends */
    BUSY_MS = 2000,
    JUST_NOW_NS = 50000000,
    FOCUS_SETTLES_MS = 300, /* SDL believes a change of focus after 200 */
};

desktop *desktop_open(pl_error *err)
{
    int screen_number = 0;
    xcb_connection_t *x = xcb_connect(NULL, &screen_number);
    const char *name = getenv("DISPLAY");
    if (xcb_connection_has_error(x))
        pl_fail(err, "cannot open the X display%s%s; use --display virtual", name ? " " : "",
                name ? name : "");
    else if (!xcb_get_extension_data(x, &xcb_test_id)->present ||
             !xcb_get_extension_data(x, &xcb_res_id)->present)
        pl_fail(err, "the X display lacks XTEST or X-Resource; use --display virtual");
    else {
        xcb_screen_iterator_t screens = xcb_setup_roots_iterator(xcb_get_setup(x));
        while (screen_number--)
            xcb_screen_next(&screens);
        /* Answers to pings go to the root window. */
        xcb_change_window_attributes(x, screens.data->root, XCB_CW_EVENT_MASK,
                                     &(uint32_t){ XCB_EVENT_MASK_SUBSTRUCTURE_NOTIFY });
        return pl_copy(&(desktop){ x, .screen = screens.data }, sizeof(desktop));
    }
    xcb_disconnect(x);
    return NULL;
}

static int parent_of(int pid)
{
    char path[32], text[512] = "";
    snprintf(path, sizeof path, "/proc/%d/stat", pid);
    FILE *file = fopen(path, "re");
    if (file) {
        text[fread(text, 1, sizeof text - 1, file)] = 0;
        fclose(file);
    }
    const char *name_end = strrchr(text, ')'); /* 42 (name) S 1 ... */
    return name_end ? (int)strtol(name_end + strlen(") S "), NULL, 10) : 0;
}

static bool belongs_to(desktop *d, xcb_window_t window, int tree)
{
    xcb_res_client_id_spec_t wanted = { window, XCB_RES_CLIENT_ID_MASK_LOCAL_CLIENT_PID };
    PL_AUTO xcb_res_query_client_ids_reply_t *ids =
        xcb_res_query_client_ids_reply(d->x, xcb_res_query_client_ids(d->x, 1, &wanted), NULL);
    int pid =
        ids && ids->num_ids
            ? (int)*xcb_res_client_id_value_value(xcb_res_query_client_ids_ids_iterator(ids).data)
            : 0;
    while (pid > 1 && pid != tree)
        pid = parent_of(pid);
    return pid && pid == tree;
}

bool x11_place_of(desktop *d, xcb_window_t window, xcb_rectangle_t *place)
{
    PL_AUTO xcb_get_window_attributes_reply_t *state =
        xcb_get_window_attributes_reply(d->x, xcb_get_window_attributes(d->x, window), NULL);
    PL_AUTO xcb_get_geometry_reply_t *size =
        xcb_get_geometry_reply(d->x, xcb_get_geometry(d->x, window), NULL);
    PL_AUTO xcb_translate_coordinates_reply_t *corner = xcb_translate_coordinates_reply(
        d->x, xcb_translate_coordinates(d->x, window, d->screen->root, 0, 0), NULL);
    bool shown = state && size && corner && state->map_state == XCB_MAP_STATE_VIEWABLE &&
                 state->_class == XCB_WINDOW_CLASS_INPUT_OUTPUT;
    if (shown)
        *place = (xcb_rectangle_t){ corner->dst_x, corner->dst_y, size->width, size->height };
    return shown;
}

typedef struct {
    int tree;
    xcb_window_t window;
    xcb_rectangle_t place;
} window_search;

/* Children come from the bottom up, so of two of one size the upper wins. */
static void search_below(desktop *d, xcb_window_t parent, int depth, window_search *best)
{
    PL_AUTO xcb_query_tree_reply_t *listed =
        xcb_query_tree_reply(d->x, xcb_query_tree(d->x, parent), NULL);
    for (int i = 0; listed && i < listed->children_len; i++) {
        xcb_window_t window = xcb_query_tree_children(listed)[i];
        xcb_rectangle_t place;
        if (!x11_place_of(d, window, &place) || PL_MIN(place.width, place.height) < SMALLEST_SIDE)
            continue;
        if (!belongs_to(d, window, best->tree)) {
            if (depth < MAX_FRAME_DEPTH)
                search_below(d, window, depth + 1, best);
        } else if ((int64_t)place.width * place.height >=
                   (int64_t)best->place.width * best->place.height) {
            *best = (window_search){ best->tree, window, place };
        }
    }
}

xcb_window_t x11_find_window(desktop *d, int tree, xcb_rectangle_t *place)
{
    window_search best = { .tree = tree };
    search_below(d, d->screen->root, 1, &best);
    *place = best.place;
    return best.window;
}

static xcb_atom_t atom_named(desktop *d, const char *name)
{
    PL_AUTO xcb_intern_atom_reply_t *reply =
        xcb_intern_atom_reply(d->x, xcb_intern_atom(d->x, false, strlen(name), name), NULL);
    xcb_atom_t atom = reply ? reply->atom : XCB_NONE;
    return atom;
}

static bool answers_pings(desktop *d, xcb_window_t window)
{
    xcb_atom_t ping = atom_named(d, "_NET_WM_PING");
    PL_AUTO xcb_get_property_reply_t *protocols = xcb_get_property_reply(
        d->x,
        xcb_get_property(d->x, false, window, atom_named(d, "WM_PROTOCOLS"), XCB_ATOM_ATOM, 0, 64),
        NULL);
    bool listed = false;
    for (uint32_t i = 0; protocols && protocols->format == 32 && i < protocols->value_len; i++)
        listed |= ((xcb_atom_t *)xcb_get_property_value(protocols))[i] == ping;
    return listed;
}

static void send_message(desktop *d, xcb_window_t to, uint32_t mask, const char *type,
                         const uint32_t data[3])
{
    xcb_client_message_event_t message = { XCB_CLIENT_MESSAGE, 32, .window = d->window,
                                           .type = atom_named(d, type),
                                           .data.data32 = { data[0], data[1], data[2] } };
    xcb_send_event(d->x, false, to, mask, (const char *)&message);
    xcb_flush(d->x);
}

/* Takes all events that wait. A window that has gone owes no answer. */
static bool is_answered(desktop *d)
{
    bool answered = false;
    for (xcb_generic_event_t *event; (event = xcb_poll_for_event(d->x)); free(event)) {
        const uint32_t *data = ((xcb_client_message_event_t *)event)->data.data32;
        answered |= (event->response_type & 0x7f) == XCB_CLIENT_MESSAGE && data[1] == d->pings &&
                    data[2] == d->window;
        answered |= event->response_type == XCB_DESTROY_NOTIFY &&
                    ((xcb_destroy_notify_event_t *)event)->window == d->window;
    }
    return answered;
}

bool x11_ping(desktop *d, int timeout_ms)
{
    if (is_answered(d) || !d->answers_pings)
        return true;
    send_message(d, d->window, 0, "WM_PROTOCOLS",
                 (uint32_t[]){ atom_named(d, "_NET_WM_PING"), ++d->pings, d->window });
    for (uint64_t began_ns = uv_hrtime(); !is_answered(d);) {
        int left_ms = timeout_ms - (int)((uv_hrtime() - began_ns) / 1000000);
        if (left_ms <= 0 || xcb_connection_has_error(d->x))
            return false;
        poll(&(struct pollfd){ xcb_get_file_descriptor(d->x), POLLIN, 0 }, 1, left_ms);
    }
    d->answered_at_ns = uv_hrtime();
    return true;
}

static xcb_window_t focused_window(desktop *d)
{
    PL_AUTO xcb_get_input_focus_reply_t *reply =
        xcb_get_input_focus_reply(d->x, xcb_get_input_focus(d->x), NULL);
    xcb_window_t window = reply ? reply->focus : XCB_NONE;
    return window;
}

void x11_sync(desktop *d)
{
    focused_window(d);
}

/* A program may pass the focus on to a dialog, or to a part of its window. */
static bool has_focus(desktop *d, int tree)
{
    xcb_window_t focused = focused_window(d);
    return focused > XCB_INPUT_FOCUS_POINTER_ROOT && belongs_to(d, focused, tree);
}

/* Both ways, since a window manager wants to be asked, and there may be none. */
static void take_focus(desktop *d)
{
    enum { FROM_A_TOOL = 2 };
    send_message(d, d->screen->root, XCB_EVENT_MASK_SUBSTRUCTURE_REDIRECT, "_NET_ACTIVE_WINDOW",
                 (uint32_t[]){ FROM_A_TOOL, XCB_CURRENT_TIME, 0 });
    xcb_configure_window(d->x, d->window, XCB_CONFIG_WINDOW_STACK_MODE,
                         &(uint32_t){ XCB_STACK_MODE_ABOVE });
    xcb_set_input_focus(d->x, XCB_INPUT_FOCUS_PARENT, d->window, XCB_CURRENT_TIME);
    x11_sync(d);
}

desktop_outcome desktop_focus(desktop *d, int tree, pl_error *err)
{
    xcb_rectangle_t place;
    xcb_window_t before = d->window;
    d->window = x11_find_window(d, tree, &place);
    if (xcb_connection_has_error(d->x))
        return pl_fail(err, "the X display has closed"), DESKTOP_ERROR;
    if (!d->window)
        return pl_fail(err, "has no window"), DESKTOP_WAIT;
    d->answers_pings = answers_pings(d, d->window);
    bool had_focus = has_focus(d, tree), is_new = !had_focus || d->window != before;
    if (!had_focus)
        take_focus(d);
    bool just_answered = !is_new && uv_hrtime() - d->answered_at_ns < JUST_NOW_NS;
    bool reads = just_answered || x11_ping(d, BUSY_MS);
    if (reads && is_new) {
        uv_sleep(FOCUS_SETTLES_MS);
        reads = x11_ping(d, BUSY_MS);
    }
    if (reads && has_focus(d, tree) && x11_place_of(d, d->window, &place))
        return DESKTOP_DONE;
    d->window = XCB_NONE;
    pl_fail(err,
            reads ? "has no window that takes the focus" : "has a window that does not respond");
    return DESKTOP_WAIT;
}
