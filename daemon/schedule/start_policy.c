#include "daemon/schedule/start_policy.h"

#include <math.h>

#define FIRST_PAUSE_S 1.0
#define LONGEST_PAUSE_S 300.0
#define SOUND_LIFE_S 600.0 /* after one as long, the pauses start again from the first */
/* A window with no stated end is not joined any later, or a restart at noon would start the night's
 * work. */
#define LATEST_JOIN_S PL_HOUR_S
/* What is left of a window is not worth a run if it is below both of these. */
#define LEAST_LEFT_S 60.0
#define LEAST_LEFT_SHARE 0.05

rota rota_new(const session_config *config, double now)
{
    const duty_settings *duty = &config->duty;
    rota r = { .calendar = { .until_minute = NO_TIME_OF_DAY },
               .around_the_clock = duty->start_minute == NO_TIME_OF_DAY,
               .watches = duty_settings_watch(duty),
               .restarts = duty->restart || duty_settings_watch(duty),
               .max_restarts = duty->max_restarts };
    if (!r.around_the_clock)
        r.calendar = (calendar){ duty->start_minute, duty->days, config->session.until_minute,
                                 config->session.duration_s };
    rota_advance(&r, now);
    return r;
}

bool rota_advance(rota *r, double now)
{
    bool clock_went_back = now < r->looked_at;
    r->looked_at = now;
    r->paused_until = fmin(r->paused_until, now + r->pause_s);
    if (now < r->window.closes_at && !clock_went_back)
        return false;
    window next = calendar_window(&r->calendar, now);
    if (next.opens_at == r->window.opens_at)
        return false;
    r->window = next;
    r->state = ROTA_READY;
    r->lives = r->failures = 0;
    return true;
}

static bool has_stated_end(const rota *r)
{
    return r->calendar.until_minute != NO_TIME_OF_DAY || r->calendar.duration_s;
}

static double latest_start(const rota *r)
{
    const window *w = &r->window;
    if (r->around_the_clock)
        return INFINITY;
    if (!has_stated_end(r) && !r->lives)
        return w->opens_at + LATEST_JOIN_S;
    return w->closes_at - fmin(LEAST_LEFT_S, LEAST_LEFT_SHARE * (w->closes_at - w->opens_at));
}

double rota_next_start(const rota *r, double now)
{
    double soonest = fmax(fmax(now, r->paused_until), r->window.opens_at);
    if (r->state == ROTA_READY && soonest <= latest_start(r))
        return soonest;
    return calendar_window(&r->calendar, r->window.closes_at).opens_at;
}

void rota_fit(const rota *r, session_settings *settings, double now)
{
    if (!has_stated_end(r))
        return;
    settings->until_minute = NO_TIME_OF_DAY;
    settings->duration_s = r->window.closes_at - now;
}

bool rota_is_overdue(const rota *r, double now)
{
    return !r->around_the_clock && now >= r->window.closes_at;
}

static void pause_longer(rota *r, double now)
{
    r->pause_s = fmin(fmax(2 * r->pause_s, FIRST_PAUSE_S), LONGEST_PAUSE_S);
    r->paused_until = now + r->pause_s;
}

void rota_note_refusal(rota *r, double now)
{
    pause_longer(r, now);
}

/* A program that is started for a window may do its work and exit. A service is not meant to. */
static bool did_its_work(const rota *r, const pl_run *run)
{
    return run->end == PL_END_COMPLETED ||
           (run->end == PL_END_TARGET_EXITED && !run->target_failed && !r->watches &&
            !r->around_the_clock);
}

void rota_note_end(rota *r, const pl_run *run, double now)
{
    bool worked = did_its_work(r, run);
    r->lives++;
    if (worked || run->duration_s >= SOUND_LIFE_S)
        r->pause_s = 0;
    pause_longer(r, now);
    /* It is not for us to give up on a service that someone else keeps restarting. */
    bool awaited = r->watches && run->end != PL_END_ERROR && run->end != PL_END_HUNG;
    if (run->end == PL_END_STOPPED)
        r->state = ROTA_STOPPED;
    else if (worked)
        r->state = r->around_the_clock ? ROTA_READY : ROTA_DONE;
    else if (!awaited && (!r->restarts || r->failures++ >= r->max_restarts))
        r->state = ROTA_GAVE_UP;
}

void rota_note_history(rota *r, const pl_run *run)
{
    if (r->around_the_clock || run->started_at < r->window.opens_at)
        return;
    r->lives++;
    if (did_its_work(r, run))
        r->state = ROTA_DONE;
}

void rota_resume(rota *r)
{
    if (r->state != ROTA_DONE)
        r->state = ROTA_READY;
    r->failures = 0;
    r->pause_s = r->paused_until = 0;
}
