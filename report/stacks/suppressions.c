#include "report/stacks/suppressions.h"

#include <string.h>

#include "report/stacks/holding.h"
#include "report/stats/thresholds.h"
#include "store/base/text.h"

static const char BLANKS[] = " \t\r";

static char *trim(char *text)
{
    text += strspn(text, BLANKS);
    size_t length = strlen(text);
    while (length && strchr(BLANKS, text[length - 1]))
        text[--length] = '\0';
    return text;
}

static bool parse_line(char *line, suppression_patterns *patterns, pl_error *err)
{
    line = trim(line);
    if (!*line || *line == '#')
        return true;
    pl_strings *list = pl_starts_with(line, "leak:")     ? &patterns->leaks
                       : pl_starts_with(line, "site:")   ? &patterns->sites
                       : pl_starts_with(line, "holder:") ? &patterns->holders
                                                         : NULL;
    if (!list)
        return pl_fail(err, "expected leak:PATTERN, site:PATTERN or holder:PATTERN, not \"%.80s\"",
                       line);
    const char *pattern = trim(strchr(line, ':') + 1);
    if (!*pattern)
        return pl_fail(err, "%s needs a %s after it", line,
                       list == &patterns->leaks ? "function, file or module" : "name");
    pl_strings_add(list, pattern);
    return true;
}

static bool parse(const char *text, suppression_patterns *patterns, pl_error *err)
{
    PL_AUTO char *copy = pl_strdup(text);
    bool ok = true;
    size_t number = 1;
    for (char *rest = copy; rest; number++) {
        pl_error fault;
        if (!parse_line(strsep(&rest, "\n"), patterns, &fault) && ok)
            ok = pl_fail(err, "line %zu: %s", number, fault.message);
    }
    return ok;
}

void suppressions_clear(suppression_patterns *patterns)
{
    pl_strings_clear(&patterns->leaks);
    pl_strings_clear(&patterns->sites);
    pl_strings_clear(&patterns->holders);
}

bool suppressions_check(const char *text, pl_error *err)
{
    suppression_patterns patterns = { 0 };
    bool ok = parse(text, &patterns, err);
    suppressions_clear(&patterns);
    return ok;
}

suppression_patterns suppressions_parse(const char *text)
{
    suppression_patterns patterns = { 0 };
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
    PL_AUTO char *address =
        pl_frame_name(&(pl_shown_frame){ .module = module, .offset = location->offset });
    return any_matches(patterns, path) || any_matches(patterns, module) ||
           any_matches(patterns, address);
}

bool suppressions_match_site(const suppression_patterns *patterns, const pl_shown_frame *frame)
{
    PL_AUTO char *name = patterns->sites.count ? pl_frame_name(frame) : NULL;
    return any_matches(&patterns->sites, name);
}

bool suppressions_match_marks(const suppression_patterns *patterns, const pl_recording *recording,
                              const pl_stack *stack)
{
    const pl_marks *marks = &stack->marks;
    int64_t gained = marks->bytes - pl_stack_usage_at(stack, 0).bytes;
    int64_t bytes = 0, lost_bytes = 0;
    PL_EACH (holder, marks->holders)
        if (holder->kind != PL_HOLDER_LOST && (any_matches(&patterns->holders, holder->variable) ||
                                               any_matches(&patterns->holders, holder->path))) {
            bytes += holder->bytes;
            lost_bytes += holder->kind == PL_HOLDER_CYCLE ? holder->bytes : 0;
        }
    return bytes && (double)bytes >= (1 - SMALL_SHARE) * (double)gained &&
           (lost_bytes || !holding_is_still_losing(recording, marks));
}
