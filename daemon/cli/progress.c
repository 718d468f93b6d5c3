#include "daemon/cli/progress.h"

#include <limits.h>
#include <math.h>
#include <poll.h>
#include <stdarg.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "store/base/text.h"

#define ERASE_LINE "\r\033[K"
/* Plain lines come soon at first, then at most this far apart. */
#define FIRST_LINE_S 10.0
#define MOST_BETWEEN_LINES_S 600.0
enum { REDRAW_MS = 500 };

struct progress {
    uv_timer_t timer;
    session *session;
    bool terminal;
    double next_line_s;
};

static void write_if_possible(const char *before, const char *line, size_t most, const char *after)
{
    char *text = pl_format("%s%.*s%s", before, (int)pl_text_fit(line, most), line, after);
    struct pollfd out = { STDERR_FILENO, POLLOUT, 0 };
    if (poll(&out, 1, 0) == 1 && out.revents == POLLOUT)
        fputs(text, stderr);
    free(text);
}

static double time_left_s(const pl_run *run)
{
    double left_s = run->planned_s ? run->planned_s - run->duration_s : NAN;
    if (run->planned_cycles && run->cycles)
        left_s =
            fmin(left_s, run->duration_s * ((double)run->planned_cycles / (double)run->cycles - 1));
    return left_s;
}

char *progress_line(const session_status *status)
{
    const pl_run *run = status->run;
    pl_buffer line = { 0 };
    pl_buffer_add_text(&line, pl_duration(floor(run->duration_s)).text);
    if (time_left_s(run) > 0)
        pl_buffer_printf(&line, ", %s left", pl_duration(ceil(time_left_s(run))).text);
    if (run->cycles)
        pl_buffer_printf(&line, ", cycle %s", pl_count((double)run->cycles).text);
    if (run->cycles && run->planned_cycles)
        pl_buffer_printf(&line, " of %s", pl_count((double)run->planned_cycles).text);
    if (!isnan(status->private_bytes))
        pl_buffer_printf(&line, ", %s", pl_bytes(status->private_bytes).text);
    /* Until it bends, a cache that is filling looks the same as a leak. */
    pl_buffer_printf(&line, ", %s so far",
                     status->verdict == PL_LEAK ? "growing" : pl_verdict_name(status->verdict));
    if (status->level)
        pl_buffer_printf(&line, " (%s)", status->level);
    char *clean = pl_text_line(line.bytes);
    pl_buffer_clear(&line);
    return clean;
}

static void on_timer(uv_timer_t *timer)
{
    progress *p = timer->data;
    session_status status = session_status_now(p->session);
    double now_s = status.run->duration_s;
    if (!p->terminal && now_s < p->next_line_s)
        return;
    char *line = progress_line(&status);
    if (p->terminal) {
        struct winsize size = { 0 };
        ioctl(STDERR_FILENO, TIOCGWINSZ, &size);
        write_if_possible(ERASE_LINE, line, (size.ws_col ? size.ws_col : 80) - 1, "");
    } else {
        write_if_possible("plateau: ", line, PIPE_BUF / 2, "\n");
        p->next_line_s = now_s + fmin(now_s, MOST_BETWEEN_LINES_S);
    }
    free(line);
}

progress *progress_open(uv_loop_t *loop, session *s)
{
    const char *kind = getenv("TERM");
    progress *p = PL_NEW(progress);
    p->session = s;
    p->terminal = isatty(STDERR_FILENO) && !(kind && !strcmp(kind, "dumb"));
    p->next_line_s = FIRST_LINE_S;
    uv_timer_init(loop, &p->timer);
    p->timer.data = p;
    uint64_t period_ms = p->terminal ? REDRAW_MS : (uint64_t)(1000 * FIRST_LINE_S / 2);
    uv_timer_start(&p->timer, on_timer, period_ms, period_ms);
    return p;
}

void progress_print(progress *p, const char *format, ...)
{
    char text[PIPE_BUF / 4];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    char *line = pl_text_line(text);
    write_if_possible(p->terminal ? ERASE_LINE "plateau: " : "plateau: ", line, PIPE_BUF / 2, "\n");
    free(line);
}

static void on_closed(uv_handle_t *timer)
{
    free(timer->data);
}

void progress_close(progress *p)
{
    if (p->terminal)
        write_if_possible(ERASE_LINE, "", 0, "");
    uv_close((uv_handle_t *)&p->timer, on_closed);
}
