/* Opens a red window after a moment, and prints its keys and clicks. F1 crashes it, and F2 hangs
 * it. With an argument it is a slow game, which looks at the keys that are down once in each frame.
 */
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <xcb/xcb.h>
#include <xkbcommon/xkbcommon.h>

enum { START_US = 100000, FRAME_US = 80000 };

static xcb_connection_t *x;
static xcb_screen_t *screen;

static xcb_atom_t atom(const char *name)
{
    xcb_intern_atom_reply_t *reply =
        xcb_intern_atom_reply(x, xcb_intern_atom(x, 0, strlen(name), name), NULL);
    xcb_atom_t value = reply->atom;
    free(reply);
    return value;
}

static void take_key(const xcb_key_press_event_t *key)
{
    xcb_get_keyboard_mapping_reply_t *map =
        xcb_get_keyboard_mapping_reply(x, xcb_get_keyboard_mapping(x, key->detail, 1), NULL);
    xkb_keysym_t symbol = xcb_get_keyboard_mapping_keysyms(map)[key->state & XCB_MOD_MASK_SHIFT];
    free(map);
    if (symbol == XKB_KEY_F1)
        raise(SIGSEGV);
    if (symbol == XKB_KEY_F2)
        pause();
    char name[64];
    xkb_keysym_get_name(symbol, name, sizeof name);
    if (symbol != XKB_KEY_Shift_L && symbol != XKB_KEY_Control_L)
        printf("key %s%s\n", key->state & XCB_MOD_MASK_CONTROL ? "ctrl+" : "", name);
}

static void open_window(void)
{
    xcb_window_t window = xcb_generate_id(x);
    xcb_create_window(x, 0, window, screen->root, 50, 60, 200, 100, 0,
                      XCB_WINDOW_CLASS_INPUT_OUTPUT, 0, XCB_CW_BACK_PIXEL | XCB_CW_EVENT_MASK,
                      (uint32_t[]){ 0xff0000, XCB_EVENT_MASK_KEY_PRESS |
                                                  XCB_EVENT_MASK_KEY_RELEASE |
                                                  XCB_EVENT_MASK_BUTTON_PRESS });
    xcb_change_property(x, XCB_PROP_MODE_REPLACE, window, atom("WM_PROTOCOLS"), XCB_ATOM_ATOM, 32,
                        1, &(xcb_atom_t){ atom("_NET_WM_PING") });
    xcb_map_window(x, window);
    xcb_flush(x);
}

static void take_event(xcb_generic_event_t *event, xcb_key_press_event_t *down)
{
    int type = event->response_type & 0x7f;
    xcb_key_press_event_t *input = (xcb_key_press_event_t *)event;
    if (type == XCB_KEY_PRESS)
        *down = *input;
    else if (type == XCB_KEY_RELEASE)
        down->detail = 0;
    else if (type == XCB_BUTTON_PRESS)
        printf("click %d %d %d\n", input->event_x, input->event_y, input->detail);
    else if (type == XCB_CLIENT_MESSAGE)
        xcb_send_event(x, 0, screen->root, XCB_EVENT_MASK_SUBSTRUCTURE_NOTIFY, (char *)event);
    free(event);
}

int main(int argc, char **argv)
{
    (void)argv;
    setvbuf(stdout, NULL, _IOLBF, 0);
    x = xcb_connect(NULL, NULL);
    if (xcb_connection_has_error(x))
        return 1;
    screen = xcb_setup_roots_iterator(xcb_get_setup(x)).data;
    usleep(START_US);
    open_window();
    for (xcb_generic_event_t *event; (event = xcb_wait_for_event(x));) {
        xcb_key_press_event_t down = { 0 };
        do
            take_event(event, &down);
        while (argc > 1 && (event = xcb_poll_for_event(x)));
        xcb_flush(x);
        if (down.detail)
            take_key(&down);
        if (argc > 1)
            usleep(FRAME_US);
    }
    return 0;
}
