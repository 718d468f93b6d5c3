/* What every unit test includes: cmocka, and the checks that it lacks. */
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#define assert_near(actual, expected, margin) \
    unit_assert_near(actual, expected, margin, __FILE__, __LINE__)
#define assert_contains(text, part) unit_assert_contains(text, part, __FILE__, __LINE__)

void unit_assert_near(double actual, double expected, double margin, const char *file, int line);
void unit_assert_contains(const char *text, const char *part, const char *file, int line);

/* cmocka set-up and tear-down: the test runs inside an empty folder of its own. */
int unit_enter_scratch(void **state);
int unit_leave_scratch(void **state);
#define unit_test_in_scratch(test) \
    cmocka_unit_test_setup_teardown(test, unit_enter_scratch, unit_leave_scratch)

/* Writes a file, and the folders that lead to it. */
void unit_write_file(const char *path, const char *text);
