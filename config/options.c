#include "config/options.h"

#include <errno.h>
#include <stdint.h>
#include <string.h>

#include "store/base/os/regex.h"
#include "store/base/text.h"
#include "store/base/units.h"
#include "store/model/workload.h"

enum { HELP_COLUMN = 26, HELP_WIDTH = 80 };

bool option_flag(void *field, const char *text, pl_error *err)
{
    if (strcmp(text, "true") != 0 && strcmp(text, "false") != 0)
        return pl_fail(err, "'%s' is neither true nor false", text);
    *(bool *)field = *text == 't';
    return true;
}

bool option_switch(void *field, const char *text, pl_error *err)
{
    *(pl_switch *)field = *text == 't' ? PL_ON : PL_OFF;
    return option_flag(&(bool){ false }, text, err);
}

bool option_text(void *field, const char *text, pl_error *err)
{
    if (!*text)
        return pl_fail(err, "the value is empty");
    pl_replace(field, text);
    return true;
}

bool option_texts(void *field, const char *text, pl_error *err)
{
    char *copy = NULL;
    if (!option_text(&copy, text, err))
        return false;
    PL_PUSH(*(pl_strings *)field, copy);
    return true;
}

bool option_duration(void *field, const char *text, pl_error *err)
{
    return pl_parse_duration(text, field, err);
}

bool option_period(void *field, const char *text, pl_error *err)
{
    if (!pl_parse_duration(text, field, err))
        return false;
    return *(double *)field >= 1e-3 || pl_fail(err, "'%s' is too short; the least is 1ms", text);
}

bool option_size(void *field, const char *text, pl_error *err)
{
    return pl_parse_size(text, field, err);
}

bool option_rate(void *field, const char *text, pl_error *err)
{
    return pl_parse_rate(text, field, err);
}

bool option_whole_number(const char *text, int64_t least, int64_t most, int64_t *number,
                         pl_error *err)
{
    char *end;
    errno = 0;
    long long value = strtoll(text, &end, 10);
    if (end == text || *end || errno || value < least || value > most)
        return pl_fail(err, "'%s' is not a whole number from %lld to %lld", text, (long long)least,
                       (long long)most);
    *number = value;
    return true;
}

bool option_count(void *field, const char *text, pl_error *err)
{
    return option_whole_number(text, 1, INT32_MAX, field, err);
}

bool option_pattern(void *field, const char *text, pl_error *err)
{
    pattern *compiled = pattern_compile(text, err);
    if (!compiled)
        return pl_fail_within(err, "'%s' is not a POSIX extended pattern", text);
    pattern_free(compiled);
    return option_text(field, text, err);
}

const option *options_find(const option_group *groups, const char *name, void **field)
{
    for (const option_group *group = groups; group->options; group++)
        for (const option *known = group->options; known->name; known++)
            if (!strcmp(known->name, name)) {
                *field = (char *)group->target + known->offset;
                return known;
            }
    return NULL;
}

const char *options_nearest(const option_group *groups, const char *name)
{
    const char *nearest = "help";
    size_t least = SIZE_MAX;
    for (const option_group *group = groups; group->options; group++)
        for (const option *known = group->options; known->name; known++) {
            bool begun = *name && pl_starts_with(known->name, name);
            size_t distance = begun ? 0 : pl_edit_distance(known->name, name);
            if (distance < least) {
                least = distance;
                nearest = known->name;
            }
        }
    return nearest;
}

void options_clear_texts(const option_group *groups)
{
    for (const option_group *group = groups; group->options; group++)
        for (const option *known = group->options; known->name; known++) {
            void *field = (char *)group->target + known->offset;
            if (known->parse == option_text)
                pl_replace(field, NULL);
            else if (known->parse == option_texts)
                pl_strings_clear(field);
        }
}

static void print_option(const option *known, FILE *out)
{
    int column = fprintf(out, "  --%s %s", known->name, known->value_name ? known->value_name : "");
    for (const char *word = known->help; *word; word += strspn(word, " ")) {
        int length = (int)strcspn(word, " ");
        if (column + 1 + length > HELP_WIDTH || (word == known->help && column > HELP_COLUMN)) {
            fputc('\n', out);
            column = 0;
        }
        int gap = column < HELP_COLUMN ? HELP_COLUMN - column : 0;
        column += fprintf(out, "%*s %.*s", gap, "", length, word);
        word += length;
    }
    fputc('\n', out);
}

void options_print_help(const option_syntax *syntax, FILE *out)
{
    fprintf(out, "Usage: plateau %s\n\n%s%s", syntax->usage, syntax->about,
            pl_ends_with(syntax->about, "\n") ? "" : "\n");
    for (const option_group *group = syntax->groups; group->options; group++) {
        if (group->title)
            fprintf(out, "\n%s:\n", group->title);
        for (const option *known = group->options; known->name; known++)
            print_option(known, out);
    }
    if (syntax->examples)
        fprintf(out, "\nExamples:\n%s%s", syntax->examples,
                pl_ends_with(syntax->examples, "\n") ? "" : "\n");
}

static bool fail_unknown(const option_group *groups, const char *word, const char *name,
                         pl_error *err)
{
    const char *nearest = options_nearest(groups, name);
    if (pl_starts_with(nearest, name) || pl_edit_distance(nearest, name) <= 2)
        return pl_fail(err, "unknown option %s; did you mean --%s?", word, nearest);
    return pl_fail(err, "unknown option %s; --help lists them", word);
}

/* Reads the option at argv[*at], and its value. */
static bool parse_option(const option_group *groups, int argc, char **argv, int *at,
                         parsed_arguments *found, pl_error *err)
{
    const char *word = argv[*at], *start = word + strspn(word, "-");
    char name[64];
    snprintf(name, sizeof name, "%.*s", (int)strcspn(start, "="), start);
    parsed_option given = { .value = strchr(start, '='), .first_word = *at };
    given.known = start == word + 2 ? options_find(groups, name, &given.field) : NULL;
    if (!given.known)
        return fail_unknown(groups, word, name, err);
    if (given.value)
        given.value++;
    else if (!given.known->value_name)
        given.value = "true";
    else if (*at + 1 < argc && strcmp(argv[*at + 1], "--") != 0)
        given.value = argv[++*at];
    else
        return pl_fail(err, "--%s needs a value: %s", name, given.known->value_name);
    given.word_count = *at + 1 - given.first_word;
    PL_PUSH(found->options, given);
    return true;
}

bool arguments_parse(const option_syntax *syntax, int argc, char **argv, parsed_arguments *found,
                     pl_error *err)
{
    *found = (parsed_arguments){ 0 };
    bool only_operands = false;
    for (int at = 0; at < argc; at++) {
        const char *word = argv[at];
        if (only_operands || word[0] != '-' || !word[1]) {
            pl_strings_add(&found->operands, word);
            found->has_command = syntax->operands_end_options;
            only_operands |= found->has_command;
        } else if (!strcmp(word, "--")) {
            only_operands = true;
        } else if (!strcmp(word, "--help") || !strcmp(word, "-h")) {
            return found->wants_help = true;
        } else if (!parse_option(syntax->groups, argc, argv, &at, found, err)) {
            return false;
        }
    }
    if (found->operands.count < syntax->least_operands)
        return pl_fail(err, "something is missing; usage: plateau %s", syntax->usage);
    return found->operands.count <= syntax->most_operands ||
           pl_fail(err, "unexpected '%s'; usage: plateau %s",
                   found->operands.items[syntax->most_operands], syntax->usage);
}

bool arguments_apply(const parsed_arguments *found, pl_error *err)
{
    PL_EACH (given, found->options)
        if (!given->known->parse(given->field, given->value, err))
            return pl_fail_within(err, "--%s", given->known->name);
    return true;
}

const char *arguments_value(const parsed_arguments *found, const char *name)
{
    const char *value = NULL;
    PL_EACH (given, found->options)
        if (!strcmp(given->known->name, name))
            value = given->value;
    return value;
}

void arguments_clear(parsed_arguments *found)
{
    PL_CLEAR(found->options);
    pl_strings_clear(&found->operands);
}
