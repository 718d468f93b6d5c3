/* Keys and clicks through XTEST, which a program cannot tell from real ones. */
#include <string.h>
#include <uv.h>
#include <xcb/xtest.h>
#include <xkbcommon/xkbcommon.h>

#include "scenarios/window/linux/x11.h"

enum {
    HOLD_MS = 25,       /* more than a frame, for games that look at the keys' state once in each */
    BLIND_HOLD_MS = 60, /* where the program does not tell what it has seen */
    VIRTUAL_WAIT_MS = 2000,
    BEFORE_REPEAT_MS = 300, /* on a display that repeats a held key */
};

typedef PL_LIST(xcb_keycode_t) key_codes;

static xkb_keysym_t symbol_named(const char *name, bool after_modifier)
{
    static const char *const aliases[][2] = {
        { "ctrl", "Control_L" }, { "control", "Control_L" }, { "shift", "Shift_L" },
        { "alt", "Alt_L" },      { "super", "Super_L" },     { "win", "Super_L" },
        { "enter", "Return" },   { "esc", "Escape" },        { "del", "Delete" },
        { "ins", "Insert" },     { "pageup", "Prior" },      { "pagedown", "Next" },
    };
    for (size_t i = 0; i < PL_COUNT(aliases); i++)
        if (!strcasecmp(name, aliases[i][0]))
            name = aliases[i][1];
    /* Ctrl+N is how menus write ctrl+n. */
    if (!name[1])
        return after_modifier ? xkb_keysym_to_lower(xkb_utf32_to_keysym((uint8_t)*name))
                              : xkb_utf32_to_keysym((uint8_t)*name);
    xkb_keysym_t exact = xkb_keysym_from_name(name, XKB_KEYSYM_NO_FLAGS);
    return exact ? exact : xkb_keysym_from_name(name, XKB_KEYSYM_CASE_INSENSITIVE);
}

/* A symbol that the layout lacks is put on a key that has none. */
static xcb_keycode_t bind_spare_key(desktop *d, xcb_keycode_t spare, xkb_keysym_t symbol)
{
    if (spare)
        d->spare_key = spare;
    if (d->spare_key) {
        xcb_change_keyboard_mapping(d->x, 1, d->spare_key, 2, (xcb_keysym_t[]){ symbol, symbol });
        x11_sync(d);
        x11_ping(d, VIRTUAL_WAIT_MS);
    }
    return d->spare_key;
}

/* Appends the symbol's key, after Shift if it needs that. */
static bool add_key(desktop *d, xkb_keysym_t symbol, key_codes *codes)
{
    const xcb_setup_t *setup = xcb_get_setup(d->x);
    int count = setup->max_keycode - setup->min_keycode + 1;
    PL_AUTO xcb_get_keyboard_mapping_reply_t *map = xcb_get_keyboard_mapping_reply(
        d->x, xcb_get_keyboard_mapping(d->x, setup->min_keycode, count), NULL);
    xcb_keycode_t plain = 0, shifted = 0, shift = 0, spare = 0;
    for (int i = count; map && map->keysyms_per_keycode >= 2 && i--;) {
        const xcb_keysym_t *symbols =
            xcb_get_keyboard_mapping_keysyms(map) + (size_t)i * map->keysyms_per_keycode;
        xcb_keycode_t code = setup->min_keycode + i;
        plain = symbols[0] == symbol ? code : plain;
        shifted = symbols[1] == symbol ? code : shifted;
        shift = symbols[0] == XKB_KEY_Shift_L ? code : shift;
        spare = !spare && !symbols[0] && !symbols[1] ? code : spare;
    }
    if (!plain && shifted)
        PL_PUSH(*codes, shift);
    PL_PUSH(*codes, plain ? plain : shifted ? shifted : bind_spare_key(d, spare, symbol));
    return PL_LAST(*codes) != 0;
}

static void fake(desktop *d, uint8_t event, uint8_t detail)
{
    xcb_test_fake_input(d->x, event, detail, XCB_CURRENT_TIME, XCB_NONE, 0, 0, 0);
}

static void let_it_be_seen(desktop *d, bool held)
{
    x11_sync(d);
    x11_ping(d, d->is_virtual || !held ? VIRTUAL_WAIT_MS : BEFORE_REPEAT_MS);
    uv_sleep(d->answers_pings ? HOLD_MS : BLIND_HOLD_MS);
}

static void strike(desktop *d, const key_codes *codes)
{
    PL_EACH (code, *codes)
        fake(d, XCB_KEY_PRESS, *code);
    let_it_be_seen(d, true);
    for (size_t i = codes->count; i--;)
        fake(d, XCB_KEY_RELEASE, codes->items[i]);
    let_it_be_seen(d, false);
}

bool desktop_press(desktop *d, const pl_strings *keys, pl_error *err)
{
    key_codes codes = { 0 };
    bool ok = true;
    PL_EACH (name, *keys) {
        xkb_keysym_t symbol = symbol_named(*name, name > keys->items);
        ok =
            ok &&
            ((symbol && add_key(d, symbol, &codes)) ||
             pl_fail(err, "there is no key '%s'; names are such as n, F5, Return, space and ctrl+n",
                     *name));
    }
    if (ok)
        strike(d, &codes);
    free(codes.items);
    return ok;
}

bool desktop_type(desktop *d, uint32_t character, pl_error *err)
{
    key_codes codes = { 0 };
    xkb_keysym_t symbol = character == '\n' ? XKB_KEY_Return : xkb_utf32_to_keysym(character);
    bool ok =
        (symbol && add_key(d, symbol, &codes)) || pl_fail(err, "no key can type U+%04X", character);
    if (ok)
        strike(d, &codes);
    free(codes.items);
    return ok;
}

bool desktop_click(desktop *d, int x, int y, pointer_button button, pl_error *err)
{
    xcb_rectangle_t place = { 0 };
    x11_place_of(d, d->window, &place);
    if (x < 0 || y < 0 || x >= place.width || y >= place.height)
        return pl_fail(err, "%d, %d is outside the window, which is %d by %d", x, y, place.width,
                       place.height);
    x += place.x;
    y += place.y;
    if (x < 0 || y < 0 || x >= d->screen->width_in_pixels || y >= d->screen->height_in_pixels)
        return pl_fail(err, "that part of the window is off the screen");
    xcb_configure_window(d->x, d->window, XCB_CONFIG_WINDOW_STACK_MODE,
                         &(uint32_t){ XCB_STACK_MODE_ABOVE });
    xcb_test_fake_input(d->x, XCB_MOTION_NOTIFY, false, XCB_CURRENT_TIME, d->screen->root,
                        (int16_t)x, (int16_t)y, 0);
    let_it_be_seen(d, false);
    fake(d, XCB_BUTTON_PRESS, XCB_BUTTON_INDEX_1 + button);
    let_it_be_seen(d, false);
    fake(d, XCB_BUTTON_RELEASE, XCB_BUTTON_INDEX_1 + button);
    let_it_be_seen(d, false);
    return true;
}
