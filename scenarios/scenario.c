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

static void fail(scenario *s, pl_end end, const char *detail)
{
    char *line = pl_text_line(detail);
    abandon_step(s, s->stage == STAGE_TEARDOWN ? STAGE_FINISHING : STAGE_OVER);
    s->host.failed(s->host.context, end, line);
    free(line);
}

/* What a target prints while it is being shut down does not break the test. */
static bool stop_at_fail_pattern(scenario *s)
{
    const char *line = inbox_failure(s->output);
    if (!line || s->stage >= STAGE_TEARDOWN)
        return false;
    s->matched_fail_pattern = true;
    pl_error err;
    pl_fail(&err, "the target printed a line that matches a fail pattern: %.300s", line);
    fail(s, PL_END_ERROR, err.message);
    return true;
}

static void on_returned(scenario *s, bool result)
{
    scenario_stage finished = s->stage;
    s->stage = finished == STAGE_TEARDOWN ? STAGE_FINISHING : STAGE_WAITING;
    if (finished == STAGE_SETUP) {
        s->has_cycles = result;
        s->host.ready(s->host.context);
    } else if (finished == STAGE_CYCLE) {
        s->host.cycle_ended(s->host.context);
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
        s->host.finished(s->host.context);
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
             err.message);
}

static void on_tick(uv_timer_t *tick)
{
    scenario *s = tick->data;
    inbox_tick(s->output);
    if (!inbox_needs_ticks(s->output))
        uv_timer_stop(tick);
    if (!stop_at_fail_pattern(s))
        scenario_wake(s);
}

void scenario_feed(scenario *s, int stream, const char *bytes, size_t size)
{
    inbox_feed(s->output, stream, bytes, size);
    if (inbox_needs_ticks(s->output) && !uv_is_active((uv_handle_t *)&s->tick))
        uv_timer_start(&s->tick, on_tick, INBOX_TICK_MS, INBOX_TICK_MS);
    if (!stop_at_fail_pattern(s))
        scenario_wake(s);
}

static void release(scenario *s)
{
    interpreter_close(s->lua); /* which closes every channel */
    inbox_close(s->output);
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
    s->output = inbox_open();
    s->lua = interpreter_open(options->workload->timeout_s, s);
    const char *fail_pattern = options->workload->fail;
    if ((fail_pattern && !inbox_fail_on(s->output, fail_pattern, err)) ||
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

void scenario_start(scenario *s)
{
    begin(s, STAGE_SETUP, "start");
}

bool scenario_has_cycles(const scenario *s)
{
    return s->has_cycles;
}

bool scenario_matched_fail_pattern(const scenario *s)
{
    return s->matched_fail_pattern;
}

void scenario_next_cycle(scenario *s)
{
    if (s->stage != STAGE_WAITING || !s->has_cycles)
        return; /* a fail pattern may have matched while the host took its reading */
    s->cycle++;
    begin(s, STAGE_CYCLE, "cycle");
}

void scenario_snapshot_taken(scenario *s)
{
    s->snapshot_open = false;
    scenario_wake(s);
}

void scenario_finish(scenario *s, bool tear_down)
{
    tear_down = tear_down && s->stage != STAGE_TEARDOWN && s->stage != STAGE_FINISHING;
    abandon_step(s, STAGE_FINISHING);
    if (tear_down)
        begin(s, STAGE_TEARDOWN, "teardown");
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
