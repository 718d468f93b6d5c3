/* plateau-window: answers each line of JSON on its input with one line.
 *
 *   {"request": NAME, "tree": as in desktop.h, "text": TEXT, "x": X, "y": Y}
 *   {"outcome": "done", "wait" or "error", "cause": TEXT, "environment": [...], "picture": URL}
 *
 * The requests are: virtual (text: a private folder; x, y: the size), focus, key (text), character
 * (x), click (text: the button; x, y), screenshot and last-screenshot. */
#include <stdio.h>
#include <string.h>

#include "scenarios/window/png.h"
#include "store/base/json.h"
#include "store/base/text.h"

enum { MAX_LINE_BYTES = 8192 };

static desktop *current;

static desktop_outcome outcome_of(bool ok)
{
    return ok ? DESKTOP_DONE : DESKTOP_ERROR;
}

static bool start_virtual(const json_t *request, json_t *answer, pl_error *err)
{
    PL_AUTO_OF(pl_strings) environment = { 0 };
    current =
        desktop_open_virtual((int)member_integer(request, "x"), (int)member_integer(request, "y"),
                             member_text(request, "text"), &environment, err);
    json_t *list = json_array();
    PL_EACH (variable, environment)
        json_array_append_new(list, json_of_text(*variable));
    json_put(answer, "environment", list);
    return current != NULL;
}

/* "ctrl+n", or "ctrl++". */
static bool press(const char *text, pl_error *err)
{
    PL_AUTO_OF(pl_strings) keys = { 0 };
    for (const char *at = text; *at;) {
        size_t length = 1 + strcspn(at + 1, "+");
        PL_PUSH(keys, pl_copy(at, length));
        at += length + (at[length] && at[length + 1]);
    }
    bool ok = keys.count ? desktop_press(current, &keys, err) : pl_fail(err, "a key needs a name");
    return ok;
}

static bool click(const json_t *request, pl_error *err)
{
    static const char *const buttons[] = { "left", "middle", "right" };
    int button = pl_name_position(member_text(request, "text"), buttons, PL_COUNT(buttons));
    if (button < 0)
        return pl_fail(err, "a button is left, middle or right, not '%s'",
                       member_text(request, "text"));
    return desktop_click(current, (int)member_integer(request, "x"),
                         (int)member_integer(request, "y"), button, err);
}

static desktop_outcome capture(int tree, bool or_last, json_t *answer, pl_error *err)
{
    picture taken = { 0 };
    desktop_outcome outcome = desktop_capture(current, tree, or_last, &taken, err);
    PL_AUTO char *url = outcome == DESKTOP_DONE ? png_data_url(&taken) : NULL;
    json_put(answer, "picture", json_of_text(url));
    free(taken.rgb);
    return outcome;
}

static desktop_outcome serve(const json_t *request, json_t *answer, pl_error *err)
{
    if (member_is(request, "request", "virtual"))
        return outcome_of(start_virtual(request, answer, err));
    if (!current && !(current = desktop_open(err)))
        return DESKTOP_ERROR;
    int tree = (int)member_integer(request, "tree");
    if (pl_ends_with(member_text(request, "request"), "screenshot"))
        return capture(tree, member_is(request, "request", "last-screenshot"), answer, err);
    desktop_outcome focused = desktop_focus(current, tree, err);
    if (focused != DESKTOP_DONE || member_is(request, "request", "focus"))
        return focused;
    if (member_is(request, "request", "key"))
        return outcome_of(press(member_text(request, "text"), err));
    if (member_is(request, "request", "character"))
        return outcome_of(desktop_type(current, (uint32_t)member_integer(request, "x"), err));
    return outcome_of(click(request, err));
}

int main(void)
{
    static const char *const outcomes[] = { "done", "wait", "error" };
    for (char line[MAX_LINE_BYTES]; fgets(line, sizeof line, stdin);) {
        json_t *request = json_loads(line, 0, NULL), *answer = json_object();
        pl_error err = { 0 };
        json_put(answer, "outcome", json_string(outcomes[serve(request, answer, &err)]));
        json_put(answer, "cause", json_of_text(err.message));
        json_dumpf(answer, stdout, JSON_COMPACT);
        putchar('\n');
        fflush(stdout);
        json_decref(request);
        json_decref(answer);
    }
    return 0;
}
