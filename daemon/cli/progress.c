#include "daemon/cli/progress.h"

#include <math.h>
#include <stdarg.h>
#include <string.h>

#include "store/base/loop.h"
#include "store/base/os/system.h"
#include "store/base/text.h"

#define ERASE_LINE "\r\033[K"
/* Plain lines come soon at first, then at most this far apart. */
#define FIRST_LINE_S 10.0
#define MAX_BETWEEN_LINES_S 600.0
enum { REDRAW_MS = 500 };

struct progress {
    uv_timer_t timer;
    session *session;
    bool terminal;
    double next_line_s;
};

static void write_if_possible(const char *before, const char *line, size_t most, const char *after)
{
    PL_AUTO char *text = pl_format("%s%.*s%s", before, (int)pl_text_fit(line, most), line, after);
    os_console_write(text);
}

static void on_timer(uv_timer_t *timer)
{
    progress *p = timer->data;
    double now_s = session_run(p->session)->duration_s;
    if (!p->terminal && now_s < p->next_line_s)
        return;
    run_status status = session_status(p->session);
    PL_AUTO char *line = run_status_line(&status);
    run_status_clear(&status);
    if (p->terminal) {
        int columns = os_terminal_columns(stderr);
        write_if_possible(ERASE_LINE, line, (columns ? columns : 80) - 1, "");
    } else {
        write_if_possible("plateau: ", line, OS_CONSOLE_MAX_BYTES, "\n");
        p->next_line_s = now_s + fmin(now_s, MAX_BETWEEN_LINES_S);
    }
}

progress *progress_open(uv_loop_t *loop, session *s)
{
    const char *kind = getenv("TERM");
    progress *p = PL_NEW(progress);
    p->session = s;
    p->terminal = os_is_terminal(stderr) && !(kind && !strcmp(kind, "dumb"));
    p->next_line_s = FIRST_LINE_S;
    uv_timer_init(loop, &p->timer);
    p->timer.data = p;
    uint64_t period_ms = p->terminal ? REDRAW_MS : (uint64_t)(1000 * FIRST_LINE_S / 2);
    uv_timer_start(&p->timer, on_timer, period_ms, period_ms);
    return p;
}

void progress_print(progress *p, const char *format, ...)
{
    char text[OS_CONSOLE_MAX_BYTES / 2];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    PL_AUTO char *line = pl_text_line(text);
    write_if_possible(p->terminal ? ERASE_LINE "plateau: " : "plateau: ", line,
                      OS_CONSOLE_MAX_BYTES, "\n");
}

void progress_close(progress *p)
{
    if (p->terminal)
        write_if_possible(ERASE_LINE, "", 0, "");
    uv_close((uv_handle_t *)&p->timer, loop_free_owner);
}
