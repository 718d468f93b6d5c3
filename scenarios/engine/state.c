#include "scenarios/engine/state.h"

#include <math.h>

#include "store/base/loop.h"

void scenario_resume_soon(scenario *s)
{
    s->listening = false;
    uv_timer_stop(&s->alarm);
    uv_idle_start(&s->resume, s->on_resume);
}

void scenario_wake(scenario *s)
{
    if (s->listening)
        scenario_resume_soon(s);
    else
        s->missed_event = true;
}

static void on_alarm(uv_timer_t *alarm)
{
    scenario_resume_soon(alarm->data);
}

void scenario_set_alarm(scenario *s, double seconds, bool listening)
{
    if (!(seconds > 0) || (listening && s->missed_event)) {
        s->missed_event = false;
        scenario_resume_soon(s);
        return;
    }
    s->listening = listening;
    loop_start_timer(&s->alarm, on_alarm, fmin(seconds, PL_DAY_S));
}
