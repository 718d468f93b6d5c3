/* Imports text, and says in one line what came of it. */
#pragma once

#include "tests/unit/import/any_input.h"
#include "tests/unit/unit.h"

/* Fails the test if the text is refused. Form feeds separate files. */
pl_recording imported(const char *text, const import_options *options);

/* "NAME: TIME=VALUE TIME=VALUE; (NAME): ...", with brackets for a series that does not decide. */
#define assert_series(text, expected, ...) \
    check_series(text, &(import_options){ __VA_ARGS__ }, expected, __FILE__, __LINE__)
/* The message has this part. */
#define assert_refused(text, part, ...) \
    check_refused(text, &(import_options){ __VA_ARGS__ }, part, __FILE__, __LINE__)
#define assert_noted(text, part, ...) \
    check_noted(text, &(import_options){ __VA_ARGS__ }, part, __FILE__, __LINE__)

#define COLUMN(name) .columns = { (char *[]){ name }, 1, 1 }

void check_series(const char *text, const import_options *options, const char *expected,
                  const char *file, int line);
void check_refused(const char *text, const import_options *options, const char *part,
                   const char *file, int line);
void check_noted(const char *text, const import_options *options, const char *part,
                 const char *file, int line);

/* "function<function<module+0x10", innermost first. Valid until the next call. */
const char *frames_of(const pl_profile *profile, size_t stack);
