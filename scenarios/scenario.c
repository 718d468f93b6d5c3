#include <string.h>

#include "scenarios/engine/state.h"
#include "scenarios/runtime.h"
#include "scenarios/scenario.h"
#include "store/base/os/files.h"
#include "store/base/text.h"

static void begin(scenario *s, scenario_stage stage, const char *hook)
{
    s->stage = stage;
    interpreter_begin(s->lua, hook, s->cycle);
    scenario_resume_soon(s);
}

static void abandon_step(scenario *s, scenario_stage next)
{
    s->stage = next;
    interpreter_abandon(s->lua);
    s->listening = false;
    uv_timer_stop(&s->alarm);
    uv_idle_stop(&s->resume);
    if (next == STAGE_FINISHING)
        scenario_resume_soon(s);
}

static void fail(scenario *s, pl_end end, const char *detail, bool by_pattern)
{
    PL_AUTO char *line = pl_text_line(detail);
    abandon_step(s, s->stage == STAGE_TEARDOWN ? STAGE_FINISHING : STAGE_OVER);
    scenario_notify(s, &(scenario_message){ HOST_FAILED, .number = end, .flag = by_pattern,
                                            .text = span_of_text(line) });
}

/* What a target prints while it is being shut down does not break the test. */
static bool stop_at_fail_pattern(scenario *s)
{
    const char *line = NULL;
    PL_EACH (output, s->outputs)
        line = line ? line : inbox_failure(output->lines);
    if (!line || s->stage >= STAGE_TEARDOWN)
        return false;
    pl_error err;
    pl_fail(&err, "the target printed a line that matches a fail pattern: %.300s", line);
    fail(s, PL_END_ERROR, err.message, true);
    return true;
}

static void on_returned(scenario *s, bool result)
{
    scenario_stage finished = s->stage;
    s->stage = finished == STAGE_TEARDOWN ? STAGE_FINISHING : STAGE_WAITING;
    if (finished == STAGE_SETUP) {
        s->has_cycles = result;
        scenario_notify(s, &(scenario_message){ HOST_READY, .flag = result });
    } else if (finished == STAGE_CYCLE) {
        scenario_notify(s, &(scenario_message){ .kind = HOST_CYCLE_ENDED });
    } else {
        scenario_resume_soon(s);
    }
}

static void on_resume(uv_idle_t *resume)
{
    scenario *s = resume->data;
    uv_idle_stop(resume);
    if (s->stage == STAGE_FINISHING) {
        s->stage = STAGE_OVER;
        scenario_notify(s, &(scenario_message){ .kind = HOST_FINISHED });
        return;
    }
    bool result = false;
    pl_error err;
    interpreter_outcome outcome = interpreter_resume(s->lua, &result, &err);
    if (stop_at_fail_pattern(s))
        return;
    if (outcome == INTERPRETER_RETURNED)
        on_returned(s, result);
    else if (outcome == INTERPRETER_PAUSED)
        scenario_resume_soon(s);
    else if (outcome == INTERPRETER_FAILED)
        fail(s,
             s->raised_message && strstr(err.message, s->raised_message) ? s->raised_end
                                                                         : PL_END_ERROR,
             err.message, false);
}

static void on_tick(uv_timer_t *tick)
{
    scenario *s = tick->data;
    bool needed = false;
    PL_EACH (output, s->outputs) {
        inbox_tick(output->lines);
        needed |= inbox_needs_ticks(output->lines);
    }
    if (!needed)
        uv_timer_stop(tick);
    if (!stop_at_fail_pattern(s))
        scenario_wake(s);
}

static void feed(scenario *s, inbox *lines, int stream, span bytes)
{
    inbox_feed(lines, stream, bytes.bytes, bytes.size);
    if (inbox_needs_ticks(lines) && !uv_is_active((uv_handle_t *)&s->tick))
        uv_timer_start(&s->tick, on_tick, INBOX_TICK_MS, INBOX_TICK_MS);
    if (!stop_at_fail_pattern(s))
        scenario_wake(s);
}

static void release(scenario *s)
{
    interpreter_close(s->lua); /* which closes every channel */
    PL_EACH (output, s->outputs)
        inbox_close(output->lines);
    free(s->outputs.items);
    free(s->fail_pattern);
    pl_strings_clear(&s->variables);
    free(s->window_outcome);
    free(s->window_cause);
    pattern_cache_clear(&s->patterns);
    if (s->directory)
        os_remove_tree(s->directory);
    free(s->directory);
    free(s->raised_message);
}

scenario *scenario_open(const scenario_options *options, pl_error *err)
{
    scenario *s = PL_NEW(scenario);
    s->loop = options->loop;
    s->host = options->host;
    s->directory = pl_strdup(options->directory);
    s->fail_pattern = pl_strdup(options->workload->fail);
    s->lua = interpreter_open(options->workload->timeout_s, s);
    if (!scenario_add_output(s, PROGRAM_TARGET, true, err) ||
        !interpreter_prepare(s->lua, runtime_build, (void *)options, err)) {
        release(s);
        free(s);
        return NULL;
    }
    uv_idle_init(s->loop, &s->resume);
    uv_timer_init(s->loop, &s->alarm);
    uv_timer_init(s->loop, &s->tick);
    s->resume.data = s->alarm.data = s->tick.data = s;
    s->on_resume = on_resume;
    s->open_handles = 3;
    return s;
}

static void next_cycle(scenario *s)
{
    if (s->stage != STAGE_WAITING || !s->has_cycles)
        return; /* a fail pattern may have matched while the host took its reading */
    s->cycle++;
    begin(s, STAGE_CYCLE, "cycle");
}

static void finish(scenario *s, bool tear_down)
{
    tear_down = tear_down && s->stage != STAGE_TEARDOWN && s->stage != STAGE_FINISHING;
    abandon_step(s, STAGE_FINISHING);
    if (tear_down)
        begin(s, STAGE_TEARDOWN, "teardown");
}

/* Its last line needs no line end. */
static void note_gone(scenario *s, program_output *output)
{
    output->gone = true;
    for (int tick = 0; tick <= INBOX_QUIET_TICKS; tick++)
        inbox_tick(output->lines);
    if (!stop_at_fail_pattern(s))
        scenario_wake(s);
}

void scenario_tell(scenario *s, const scenario_message *message)
{
    program_output *output = scenario_output(s, message->program);
    switch (message->kind) {
    case SCRIPT_START:
        s->variables = pl_strings_copy(&message->environment);
        return begin(s, STAGE_SETUP, "start");
    case SCRIPT_NEXT_CYCLE:
        return next_cycle(s);
    case SCRIPT_OUTPUT:
        return output ? feed(s, output->lines, (int)message->number, message->text) : (void)0;
    case SCRIPT_PROGRAM_GONE:
        return output ? note_gone(s, output) : (void)0;
    case SCRIPT_SNAPSHOT_TAKEN:
        s->snapshot_open = false;
        return scenario_wake(s);
    case SCRIPT_WINDOW_DONE:
        s->window_requests--;
        pl_replace(&s->window_outcome, message->name);
        pl_replace(&s->window_cause, message->text.bytes);
        return scenario_wake(s);
    case SCRIPT_FINISH:
        return finish(s, message->flag);
    default:
        return;
    }
}

static void on_closed(uv_handle_t *handle)
{
    scenario *s = handle->data;
    if (!--s->open_handles)
        free(s);
}

void scenario_close(scenario *s)
{
    abandon_step(s, STAGE_OVER);
    release(s);
    uv_close((uv_handle_t *)&s->resume, on_closed);
    uv_close((uv_handle_t *)&s->alarm, on_closed);
    uv_close((uv_handle_t *)&s->tick, on_closed);
}
