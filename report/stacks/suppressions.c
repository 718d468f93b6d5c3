#include "report/stacks/suppressions.h"

#include <string.h>

#include "store/base/text.h"

static const char BLANKS[] = " \t\r", KIND[] = "leak:";

static char *trim(char *text)
{
    text += strspn(text, BLANKS);
    size_t length = strlen(text);
    while (length && strchr(BLANKS, text[length - 1]))
        text[--length] = '\0';
    return text;
}

static bool parse_line(char *line, pl_strings *patterns, pl_error *err)
{
    line = trim(line);
    if (!*line || *line == '#')
        return true;
    if (!pl_starts_with(line, KIND))
        return pl_fail(err, "expected leak:PATTERN, not \"%.80s\"", line);
    const char *pattern = trim(line + strlen(KIND));
    if (!*pattern)
        return pl_fail(err, "leak: needs a function, file or module after it");
    pl_strings_add(patterns, pattern);
    return true;
}

static bool parse(const char *text, pl_strings *patterns, pl_error *err)
{
    char *copy = pl_strdup(text);
    bool ok = true;
    size_t number = 1;
    for (char *rest = copy; rest; number++) {
        pl_error fault;
        if (!parse_line(strsep(&rest, "\n"), patterns, &fault) && ok)
            ok = pl_fail(err, "line %zu: %s", number, fault.message);
    }
    free(copy);
    return ok;
}

bool suppressions_check(const char *text, pl_error *err)
{
    pl_strings patterns = { 0 };
    bool ok = parse(text, &patterns, err);
    pl_strings_clear(&patterns);
    return ok;
}

pl_strings suppressions_parse(const char *text)
{
    pl_strings patterns = { 0 };
    parse(text, &patterns, &(pl_error){ 0 });
    return patterns;
}

/* A pattern may lie anywhere in the name. * is any text; ^ and $ tie it to the ends. */
static bool matches(const char *pattern, const char *name)
{
    if (!name)
        return false;
    bool tied = *pattern == '^';
    for (pattern += tied;; pattern++, tied = false) {
        size_t length = strcspn(pattern, "*"), left = strlen(name);
        if (!pattern[length] && length && pattern[length - 1] == '$') {
            length--;
            return (tied ? left == length : left >= length) &&
                   !memcmp(name + left - length, pattern, length);
        }
        const char *found = memmem(name, left, pattern, length);
        if (!found || (tied && found != name))
            return false;
        name = found + length;
        pattern += length;
        if (!*pattern)
            return true;
    }
}

static bool any_matches(const pl_strings *patterns, const char *name)
{
    PL_EACH (pattern, *patterns)
        if (matches(*pattern, name))
            return true;
    return false;
}

bool suppressions_match(const pl_strings *patterns, const pl_profile *profile,
                        const pl_location *location)
{
    PL_EACH (frame, location->frames)
        if (any_matches(patterns, frame->function) || any_matches(patterns, frame->file))
            return true;
    const char *path =
        location->module == PL_NONE ? NULL : profile->modules.items[location->module].path;
    const char *module = path ? pl_file_name(path) : NULL;
    char *address =
        pl_frame_name(&(pl_shown_frame){ .module = module, .offset = location->offset });
    bool found = any_matches(patterns, path) || any_matches(patterns, module) ||
                 any_matches(patterns, address);
    free(address);
    return found;
}
