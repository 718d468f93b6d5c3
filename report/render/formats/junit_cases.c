#include "report/render/formats/junit_cases.h"

#include "report/render/document/escape.h"
#include "store/base/text.h"

static void add_attribute(pl_buffer *out, const char *name, const char *value)
{
    PL_AUTO char *line = pl_text_line(value);
    pl_buffer_printf(out, " %s=\"", name);
    escape_markup(out, line);
    pl_buffer_add_text(out, "\"");
}

void junit_add(junit_suite *suite, junit_case test)
{
    static const char *const elements[] = { "system-out", "failure", "error", "skipped" };
    pl_buffer *out = &suite->cases;
    suite->counts[test.outcome]++;
    pl_buffer_add_text(out, "    <testcase");
    add_attribute(out, "classname", test.group ? test.group : suite->name);
    add_attribute(out, "name", test.name);
    pl_buffer_printf(out, " time=\"%.3f\">\n      <%s", test.time_s, elements[test.outcome]);
    if (test.outcome != JUNIT_PASS)
        add_attribute(out, "message", test.message);
    /* GitLab shows only the text, so the message is repeated there. */
    pl_buffer_add_text(out, ">");
    escape_markup(out, test.message);
    if (test.details) {
        pl_buffer_add_text(out, "\n\n");
        escape_markup(out, test.details);
    }
    pl_buffer_printf(out, "</%s>\n    </testcase>\n", elements[test.outcome]);
}

char *junit_finish(junit_suite *suite)
{
    const size_t *n = suite->counts;
    pl_buffer out = { 0 };
    pl_buffer_add_text(&out, "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n"
                             "<testsuites>\n  <testsuite");
    add_attribute(&out, "name", suite->name);
    pl_buffer_printf(&out,
                     " tests=\"%zu\" failures=\"%zu\" errors=\"%zu\" skipped=\"%zu\""
                     " time=\"%.3f\">\n",
                     n[JUNIT_PASS] + n[JUNIT_FAILURE] + n[JUNIT_ERROR] + n[JUNIT_SKIPPED],
                     n[JUNIT_FAILURE], n[JUNIT_ERROR], n[JUNIT_SKIPPED], suite->time_s);
    pl_buffer_add(&out, suite->cases.bytes, suite->cases.size);
    pl_buffer_add_text(&out, "  </testsuite>\n</testsuites>\n");
    pl_buffer_clear(&suite->cases);
    return pl_buffer_take(&out);
}

junit_outcome junit_outcome_of(pl_exit_status status)
{
    return status == PL_EXIT_BOUNDED     ? JUNIT_PASS
           : status == PL_EXIT_LEAK      ? JUNIT_FAILURE
           : status == PL_EXIT_UNDECIDED ? JUNIT_SKIPPED
                                         : JUNIT_ERROR;
}
