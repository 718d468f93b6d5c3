#include "tests/unit/scenarios/play.h"

#include <stdio.h>
#include <string.h>

#include "tests/unit/unit.h"

typedef struct {
    play_setup setup;
    play_result result;
    scenario *scenario;
    pl_buffer notes, journal, output;
    int32_t cycle;
    bool wants_answer, wants_snapshot, finishing, finished;
} fake_host;

#define NOTE(context, ...) pl_buffer_printf(&((fake_host *)(context))->notes, __VA_ARGS__)

static bool launch(void *context, const scenario_launch *request, pl_error *err)
{
    fake_host *t = context;
    NOTE(t, "launch");
    PL_EACH (word, *request->command)
        NOTE(t, " %s", *word);
    PL_EACH (variable, *request->environment)
        NOTE(t, " [%s]", *variable);
    NOTE(t, "\n");
    pl_buffer_add_text(&t->output, t->setup.greeting ? t->setup.greeting : "");
    return true;
}

static int pid(void *context)
{
    return 4242;
}

static bool send_input(void *context, const char *bytes, size_t size, pl_error *err)
{
    fake_host *t = context;
    NOTE(t, "send %.*s", (int)size, bytes);
    if (t->setup.reply)
        pl_buffer_printf(&t->output, t->setup.reply, bytes);
    return true;
}

static bool send_signal(void *context, int number, pl_error *err)
{
    NOTE(context, "signal %d\n", number);
    return true;
}

static void ask_for_answer(void *context)
{
    ((fake_host *)context)->wants_answer = true;
}

static void cycle_began(void *context, int32_t number)
{
    ((fake_host *)context)->cycle = number;
    NOTE(context, "cycle %d\n", number);
}

static void level(void *context, const char *name)
{
    NOTE(context, "level %s\n", name);
}

static void phase(void *context, const char *name)
{
    NOTE(context, "phase %s\n", name);
}

static void gauge(void *context, const char *name, double value, pl_unit unit, bool decides)
{
    NOTE(context, "gauge %s %g %s%s\n", name, value, pl_unit_name(unit), decides ? " decides" : "");
}

static void mark(void *context, const char *label)
{
    NOTE(context, "mark %s\n", label);
}

static bool snapshot(void *context, const char *label)
{
    NOTE(context, "snapshot %s\n", label);
    ((fake_host *)context)->wants_snapshot = true;
    return true;
}

static void action(void *context, const pl_action *done)
{
    fake_host *t = context;
    pl_buffer_printf(&t->journal, "%d %s %s\n", done->cycle, done->kind, done->detail);
}

static void failed(void *context, pl_end end, const char *detail)
{
    fake_host *t = context;
    t->result.end = end;
    snprintf(t->result.detail, sizeof t->result.detail, "%s", detail);
    t->wants_answer = true;
}

static void finished(void *context)
{
    ((fake_host *)context)->finished = true;
}

static void answer(fake_host *t)
{
    if (t->wants_snapshot) {
        NOTE(t, "taken\n");
        scenario_snapshot_taken(t->scenario);
    }
    if (t->output.size)
        scenario_feed(t->scenario, 1, t->output.bytes, t->output.size);
    pl_buffer_clear(&t->output);
    if (t->wants_answer && !t->finishing) {
        bool sound = t->result.end == PL_END_COMPLETED;
        t->finishing = !sound || !scenario_has_cycles(t->scenario) ||
                       t->cycle == (t->setup.cycles ? t->setup.cycles : 1);
        if (t->finishing)
            scenario_finish(t->scenario, sound);
        else
            scenario_next_cycle(t->scenario);
    }
    t->wants_answer = t->wants_snapshot = false;
}

static void on_turn(uv_prepare_t *turn)
{
    fake_host *t = turn->data;
    t->result.loop_turns++;
    answer(t);
    if (t->finished) {
        scenario_close(t->scenario);
        uv_close((uv_handle_t *)turn, NULL);
    }
}

static void move_text(pl_buffer *from, char *to, size_t size)
{
    snprintf(to, size, "%s", from->bytes ? from->bytes : "");
    pl_buffer_clear(from);
}

play_result play(play_setup setup)
{
    fake_host t = { .setup = setup, .result.end = PL_END_COMPLETED };
    uv_loop_t loop;
    uv_loop_init(&loop);
    pl_workload w = setup.flags;
    w.script_path = setup.source ? "test.lua" : NULL;
    w.script_source = (char *)setup.source;
    w.seed = setup.seed;
    w.parameters = (pl_strings){ (char **)&setup.parameter, .count = setup.parameter != NULL };
    w.command = (pl_strings){ (char *[]){ "game" }, .count = !setup.without_command };
    w.timeout_s = setup.timeout_s ? setup.timeout_s : 60;
    scenario_options options = {
        &loop, &w,
        .host = { &t, launch, pid, send_input, NULL, send_signal, ask_for_answer, cycle_began,
                  ask_for_answer, level, phase, gauge, mark, snapshot, action, failed, finished }
    };
    pl_error err;
    uv_prepare_t turn = { .data = &t };
    t.scenario = scenario_open(&options, &err);
    if (t.scenario) {
        uv_prepare_init(&loop, &turn);
        uv_prepare_start(&turn, on_turn);
        scenario_start(t.scenario);
    } else {
        failed(&t, PL_END_ERROR, err.message);
    }
    uv_run(&loop, UV_RUN_DEFAULT);
    assert_int_equal(uv_loop_close(&loop), 0);
    move_text(&t.notes, t.result.notes, sizeof t.result.notes);
    move_text(&t.journal, t.result.journal, sizeof t.result.journal);
    return t.result;
}
