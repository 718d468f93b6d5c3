#include "daemon/schedule/start_policy.h"

#include <math.h>

#define FIRST_PAUSE_S 1.0
#define LONGEST_PAUSE_S 300.0
#define STABLE_RUN_S 600.0 /* after one as long, the pauses start again from the first */
/* A window with no stated end is not joined any later, or a restart at noon would start the night's
 * work. */
#define LATEST_JOIN_S PL_HOUR_S
/* What is left of a window is not worth a run if it is below both of these. */
#define LEAST_LEFT_S 60.0
#define LEAST_LEFT_SHARE 0.05

start_policy start_policy_new(const session_config *config, double now)
{
    const job_settings *job = &config->job;
    start_policy p = { .calendar = { .until_minute = NO_TIME_OF_DAY },
                       .around_the_clock = job->start_minute == NO_TIME_OF_DAY,
                       .watches = job_watches(job),
                       .restarts = job->restart || job_watches(job),
                       .max_restarts = job->max_restarts };
    if (!p.around_the_clock)
        p.calendar = (calendar){ job->start_minute, job->days, config->session.until_minute,
                                 config->session.duration_s };
    start_policy_advance(&p, now);
    return p;
}

bool start_policy_advance(start_policy *p, double now)
{
    bool clock_went_back = now < p->checked_at;
    p->checked_at = now;
    p->paused_until = fmin(p->paused_until, now + p->pause_s);
    if (now < p->window.closes_at && !clock_went_back)
        return false;
    time_window next = calendar_window(&p->calendar, now);
    if (next.opens_at == p->window.opens_at)
        return false;
    p->window = next;
    p->state = POLICY_READY;
    p->runs = p->failures = 0;
    return true;
}

static bool has_stated_end(const start_policy *p)
{
    return p->calendar.until_minute != NO_TIME_OF_DAY || p->calendar.duration_s;
}

static double latest_start(const start_policy *p)
{
    const time_window *w = &p->window;
    if (p->around_the_clock)
        return INFINITY;
    if (!has_stated_end(p) && !p->runs)
        return w->opens_at + LATEST_JOIN_S;
    return w->closes_at - fmin(LEAST_LEFT_S, LEAST_LEFT_SHARE * (w->closes_at - w->opens_at));
}

double start_policy_next_start(const start_policy *p, double now)
{
    double soonest = fmax(fmax(now, p->paused_until), p->window.opens_at);
    if (p->state == POLICY_READY && soonest <= latest_start(p))
        return soonest;
    return calendar_window(&p->calendar, p->window.closes_at).opens_at;
}

void start_policy_limit_run(const start_policy *p, session_settings *settings, double now)
{
    if (!has_stated_end(p))
        return;
    settings->until_minute = NO_TIME_OF_DAY;
    settings->duration_s = p->window.closes_at - now;
}

bool start_policy_is_overdue(const start_policy *p, double now)
{
    return !p->around_the_clock && now >= p->window.closes_at;
}

static void back_off(start_policy *p, double now)
{
    p->pause_s = fmin(fmax(2 * p->pause_s, FIRST_PAUSE_S), LONGEST_PAUSE_S);
    p->paused_until = now + p->pause_s;
}

void start_policy_note_failed_start(start_policy *p, double now)
{
    back_off(p, now);
}

/* A program that is started for a window may do its work and exit. A service is not meant to. */
static bool succeeded(const start_policy *p, const pl_run *run)
{
    return run->end == PL_END_COMPLETED ||
           (run->end == PL_END_TARGET_EXITED && !run->target_failed && !p->watches &&
            !p->around_the_clock);
}

void start_policy_note_end(start_policy *p, const pl_run *run, double now)
{
    bool worked = succeeded(p, run);
    p->runs++;
    if (worked || run->duration_s >= STABLE_RUN_S)
        p->pause_s = 0;
    back_off(p, now);
    /* It is not for us to give up on a service that someone else keeps restarting. */
    bool awaited = p->watches && run->end != PL_END_ERROR && run->end != PL_END_HUNG;
    if (run->end == PL_END_STOPPED)
        p->state = POLICY_STOPPED;
    else if (worked)
        p->state = p->around_the_clock ? POLICY_READY : POLICY_DONE;
    else if (!awaited && (!p->restarts || p->failures++ >= p->max_restarts))
        p->state = POLICY_GAVE_UP;
}

void start_policy_note_history(start_policy *p, const pl_run *run)
{
    if (p->around_the_clock || run->started_at < p->window.opens_at)
        return;
    p->runs++;
    if (succeeded(p, run))
        p->state = POLICY_DONE;
}

void start_policy_resume(start_policy *p)
{
    if (p->state != POLICY_DONE)
        p->state = POLICY_READY;
    p->failures = 0;
    p->pause_s = p->paused_until = 0;
}
