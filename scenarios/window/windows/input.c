/* Keys and clicks through SendInput, with the scan codes that games read. */
#include <string.h>

#include "scenarios/window/windows/desktop_state.h"

enum {
    HOLD_MS = 40, /* more than a frame, for games that look at the keys' state once in each */
    SEEN_WAIT_MS = 2000,
    NEEDS_SHIFT = 0x100, /* in the answer of VkKeyScanEx, with Ctrl and Alt above it */
    FUNCTION_KEYS = 24,
};

typedef PL_LIST(INPUT) key_strokes;

/* X's names, so that one script serves both systems, and the usual short ones. */
static const struct {
    const char *name;
    WORD key;
} named_keys[] = {
    { "ctrl", VK_LCONTROL },
    { "control", VK_LCONTROL },
    { "Control_L", VK_LCONTROL },
    { "Control_R", VK_RCONTROL },
    { "shift", VK_LSHIFT },
    { "Shift_L", VK_LSHIFT },
    { "Shift_R", VK_RSHIFT },
    { "alt", VK_LMENU },
    { "Alt_L", VK_LMENU },
    { "Alt_R", VK_RMENU },
    { "super", VK_LWIN },
    { "win", VK_LWIN },
    { "Return", VK_RETURN },
    { "enter", VK_RETURN },
    { "Escape", VK_ESCAPE },
    { "esc", VK_ESCAPE },
    { "space", VK_SPACE },
    { "Tab", VK_TAB },
    { "BackSpace", VK_BACK },
    { "Delete", VK_DELETE },
    { "del", VK_DELETE },
    { "Insert", VK_INSERT },
    { "ins", VK_INSERT },
    { "Home", VK_HOME },
    { "End", VK_END },
    { "Prior", VK_PRIOR },
    { "pageup", VK_PRIOR },
    { "Page_Up", VK_PRIOR },
    { "Next", VK_NEXT },
    { "pagedown", VK_NEXT },
    { "Page_Down", VK_NEXT },
    { "Left", VK_LEFT },
    { "Right", VK_RIGHT },
    { "Up", VK_UP },
    { "Down", VK_DOWN },
    { "Pause", VK_PAUSE },
    { "grave", VK_OEM_3 },
    { "minus", VK_OEM_MINUS },
    { "comma", VK_OEM_COMMA },
    { "period", VK_OEM_PERIOD },
};

static HKL layout_of(const desktop *d)
{
    return GetKeyboardLayout(GetWindowThreadProcessId(d->focused, NULL));
}

static void add_key(const desktop *d, WORD key, key_strokes *keys)
{
    bool extended = (key >= VK_PRIOR && key <= VK_DOWN) || key == VK_INSERT || key == VK_DELETE ||
                    key == VK_LWIN || key == VK_RCONTROL || key == VK_RMENU;
    PL_PUSH(*keys,
            (INPUT){ .type = INPUT_KEYBOARD,
                     .ki = { .wVk = key,
                             .wScan = (WORD)MapVirtualKeyExW(key, MAPVK_VK_TO_VSC, layout_of(d)),
                             .dwFlags = extended ? KEYEVENTF_EXTENDEDKEY : 0 } });
}

/* One that the layout lacks is sent as text. */
static void add_character(const desktop *d, wchar_t character, key_strokes *keys)
{
    static const WORD modifiers[] = { VK_LSHIFT, VK_LCONTROL, VK_LMENU };
    SHORT found = VkKeyScanExW(character, layout_of(d));
    if (found == -1) {
        PL_PUSH(*keys, (INPUT){ .type = INPUT_KEYBOARD,
                                .ki = { .wScan = character, .dwFlags = KEYEVENTF_UNICODE } });
        return;
    }
    for (size_t i = 0; i < PL_COUNT(modifiers); i++)
        if (found & NEEDS_SHIFT << i)
            add_key(d, modifiers[i], keys);
    add_key(d, LOBYTE(found), keys);
}

static bool add_named(const desktop *d, const char *name, bool after_modifier, key_strokes *keys)
{
    size_t before = keys->count;
    char *end;
    long number = *name == 'F' || *name == 'f' ? strtol(name + 1, &end, 10) : 0;
    if (number >= 1 && number <= FUNCTION_KEYS && !*end)
        add_key(d, VK_F1 + number - 1, keys);
    for (size_t i = 0; i < PL_COUNT(named_keys); i++)
        if (!strcasecmp(name, named_keys[i].name))
            add_key(d, named_keys[i].key, keys);
    wchar_t *wide = win32_wide(name);
    if (wcslen(wide) == 1) /* Ctrl+N is how menus write ctrl+n */
        add_character(d, after_modifier ? *CharLowerW(wide) : *wide, keys);
    free(wide);
    return keys->count > before;
}

/* A sent message overtakes input, so the answer only shows that the thread is reading its queue. */
static bool send_and_wait(const desktop *d, INPUT *inputs, size_t count, pl_error *err)
{
    if (SendInput((UINT)count, inputs, sizeof *inputs) != count)
        return win32_fail(err, "send input to the window");
    window_answers(d->focused, SEEN_WAIT_MS);
    Sleep(HOLD_MS);
    window_answers(d->focused, SEEN_WAIT_MS);
    return true;
}

/* Clears the list. */
static bool strike(const desktop *d, key_strokes *keys, pl_error *err)
{
    key_strokes releases = { 0 };
    for (size_t i = keys->count; i--;) {
        PL_PUSH(releases, keys->items[i]);
        PL_LAST(releases).ki.dwFlags |= KEYEVENTF_KEYUP;
    }
    bool pressed = send_and_wait(d, keys->items, keys->count, err);
    bool released = send_and_wait(d, releases.items, releases.count, err);
    PL_CLEAR(releases);
    PL_CLEAR(*keys);
    return pressed && released;
}

bool desktop_press(desktop *d, const pl_strings *names, pl_error *err)
{
    key_strokes keys = { 0 };
    PL_EACH (name, *names) {
        if (!add_named(d, *name, name > names->items, &keys)) {
            PL_CLEAR(keys);
            return pl_fail(
                err, "there is no key '%s'; names are such as n, F5, Return, space and ctrl+n",
                *name);
        }
    }
    return strike(d, &keys, err);
}

bool desktop_type(desktop *d, uint32_t character, pl_error *err)
{
    key_strokes keys = { 0 };
    if (character > 0xffff) { /* as a pair of surrogates */
        add_character(d, (wchar_t)(0xd7c0 + (character >> 10)), &keys);
        character = 0xdc00 | (character & 0x3ff);
    }
    add_character(d, character == '\n' ? '\r' : (wchar_t)character, &keys);
    return strike(d, &keys, err);
}

bool desktop_click(desktop *d, int x, int y, pointer_button button, pl_error *err)
{
    static const DWORD presses[] = { MOUSEEVENTF_LEFTDOWN, MOUSEEVENTF_MIDDLEDOWN,
                                     MOUSEEVENTF_RIGHTDOWN };
    RECT inside = { 0 };
    GetClientRect(d->focused, &inside);
    POINT place = { x, y };
    if (!PtInRect(&inside, place))
        return pl_fail(err, "%d, %d is outside the window, which is %ld by %ld", x, y, inside.right,
                       inside.bottom);
    ClientToScreen(d->focused, &place);
    SetCursorPos(place.x, place.y);
    INPUT press = { .type = INPUT_MOUSE, .mi.dwFlags = presses[button] };
    INPUT release = { .type = INPUT_MOUSE, .mi.dwFlags = presses[button] << 1 };
    return send_and_wait(d, &press, 1, err) && send_and_wait(d, &release, 1, err);
}
