#include "tests/unit/scenarios/play.h"

#include <stdio.h>
#include <string.h>

#include "tests/unit/unit.h"

typedef struct {
    play_setup setup;
    play_result result;
    scenario *scenario;
    pl_buffer notes, journal, output;
    int32_t cycle, programs;
    bool has_cycles, wants_answer, wants_snapshot, finishing, finished;
} fake_host;

#define NOTE(context, ...) pl_buffer_printf(&((fake_host *)(context))->notes, __VA_ARGS__)

static int32_t launch(fake_host *t, const scenario_message *request)
{
    NOTE(t, request->kind == HOST_LAUNCH ? "launch" : "helper");
    PL_EACH (word, request->command)
        NOTE(t, " %s", *word);
    PL_EACH (variable, request->environment)
        NOTE(t, " [%s]", *variable);
    NOTE(t, "%s%s\n", request->name ? " as " : "", request->name ? request->name : "");
    pl_buffer_add_text(&t->output, t->setup.greeting ? t->setup.greeting : "");
    return ++t->programs;
}

static void failed(fake_host *t, pl_end end, const char *detail)
{
    t->result.end = end;
    snprintf(t->result.detail, sizeof t->result.detail, "%s", detail);
    t->wants_answer = true;
}

static bool call(void *context, const scenario_message *m, int64_t *result, pl_error *err)
{
    fake_host *t = context;
    switch (m->kind) {
    case HOST_LAUNCH:
    case HOST_LAUNCH_HELPER:
        *result = launch(t, m);
        break;
    case HOST_PID:
        *result = 4242;
        break;
    case HOST_WRITE:
        NOTE(t, "send %.*s", (int)m->text.size, m->text.bytes);
        if (t->setup.reply)
            pl_buffer_printf(&t->output, t->setup.reply, m->text.bytes);
        break;
    case HOST_SIGNAL:
        NOTE(t, "signal %d\n", (int)m->number);
        break;
    case HOST_READY:
        t->has_cycles = m->flag;
        t->wants_answer = true;
        break;
    case HOST_CYCLE_BEGAN:
        NOTE(t, "cycle %d\n", t->cycle = (int32_t)m->number);
        break;
    case HOST_CYCLE_ENDED:
        t->wants_answer = true;
        break;
    case HOST_LEVEL:
    case HOST_PHASE:
    case HOST_MARK:
        NOTE(t, "%s %s\n",
             m->kind == HOST_LEVEL   ? "level"
             : m->kind == HOST_PHASE ? "phase"
                                     : "mark",
             m->name);
        break;
    case HOST_GAUGE:
        NOTE(t, "gauge %s %g %s%s\n", m->name, m->value, pl_unit_name(m->number),
             m->flag ? " decides" : "");
        break;
    case HOST_SNAPSHOT:
        NOTE(t, "snapshot %s\n", m->name);
        *result = t->wants_snapshot = true;
        break;
    case HOST_ACTION:
        pl_buffer_printf(&t->journal, "%d %s %s\n", (int)m->number, m->name, m->text.bytes);
        break;
    case HOST_FAILED:
        failed(t, m->number, m->text.bytes);
        break;
    default:
        t->finished |= m->kind == HOST_FINISHED;
    }
    return true;
}

#define TELL(t, ...) scenario_tell((t)->scenario, &(scenario_message){ .kind = __VA_ARGS__ })

static void answer(fake_host *t)
{
    if (t->wants_snapshot) {
        NOTE(t, "taken\n");
        TELL(t, SCRIPT_SNAPSHOT_TAKEN);
    }
    if (t->output.size)
        TELL(t, SCRIPT_OUTPUT, PROGRAM_TARGET, 1, .text = { t->output.bytes, t->output.size });
    pl_buffer_clear(&t->output);
    if (t->wants_answer && !t->finishing) {
        bool sound = t->result.end == PL_END_COMPLETED;
        t->finishing =
            !sound || !t->has_cycles || t->cycle == (t->setup.cycles ? t->setup.cycles : 1);
        if (t->finishing)
            TELL(t, SCRIPT_FINISH, .flag = sound);
        else
            TELL(t, SCRIPT_NEXT_CYCLE);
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
    scenario_options options = { &loop, &w, .host = { &t, call } };
    pl_error err;
    uv_prepare_t turn = { .data = &t };
    t.scenario = scenario_open(&options, &err);
    if (t.scenario) {
        uv_prepare_init(&loop, &turn);
        uv_prepare_start(&turn, on_turn);
        TELL(&t, SCRIPT_START);
    } else {
        failed(&t, PL_END_ERROR, err.message);
    }
    uv_run(&loop, UV_RUN_DEFAULT);
    assert_int_equal(uv_loop_close(&loop), 0);
    move_text(&t.notes, t.result.notes, sizeof t.result.notes);
    move_text(&t.journal, t.result.journal, sizeof t.result.journal);
    return t.result;
}
