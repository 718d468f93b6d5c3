#include "scenarios/engine/state.h"

#include <math.h>
#include <string.h>

#include "store/base/loop.h"

enum { MAX_GONE_OUTPUTS = 64 };

span span_of_text(const char *text)
{
    return (span){ text, text ? strlen(text) : 0 };
}

void scenario_notify(const scenario *s, const scenario_message *message)
{
    s->host.call(s->host.context, message, &(int64_t){ 0 }, &(pl_error){ 0 });
}

static void forget_old_outputs(scenario *s)
{
    size_t gone = 0, kept = 0;
    PL_EACH (output, s->outputs)
        gone += output->gone;
    PL_EACH (output, s->outputs) {
        if (output->gone && output->program != PROGRAM_TARGET && gone-- > MAX_GONE_OUTPUTS)
            inbox_close(output->lines);
        else
            s->outputs.items[kept++] = *output;
    }
    s->outputs.count = kept;
}

bool scenario_add_output(scenario *s, int32_t program, bool measured, pl_error *err)
{
    forget_old_outputs(s);
    PL_PUSH(s->outputs, (program_output){ program, inbox_open(), false });
    return !measured || !s->fail_pattern ||
           inbox_fail_on(PL_LAST(s->outputs).lines, s->fail_pattern, err);
}

program_output *scenario_output(const scenario *s, int32_t program)
{
    PL_EACH (output, s->outputs)
        if (output->program == program)
            return output;
    return NULL;
}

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
