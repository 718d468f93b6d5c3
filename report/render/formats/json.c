/* The report as JSON. docs/report.schema.json describes it; keys are added, never changed. */
#include <math.h>

#include "report/render/formats/formats.h"
#include "report/render/formats/json_values.h"
#include "report/text/explain.h"
#include "report/text/largest_stacks.h"
#include "report/text/ranking.h"
#include "report/text/suppression_lines.h"
#include "report/text/wording.h"

static void put_trend(json_t *o, const pl_run *run, const trend_result *t, sentence reason)
{
    json_put(o, "rule", json_of_text(verdict_rule_name(t->rule)));
    json_put(o, "shape", json_of_text(t->rule ? trend_shape_name(t->shape) : NULL));
    json_put(o, "reason", json_of_text(reason.text));
    json_put_rates(o, run, (double[]){ t->rate_per_hour, t->rate_low, t->rate_high },
                   t->rate_per_cycle);
    json_put(o, "ceiling", json_of_number(t->ceiling));
    json_put(o, "onset_s", json_of_timed(run, t->onset_s));
}

static json_t *series_json(const findings *found, const series_finding *f)
{
    const pl_run *run = &found->recording->run;
    json_t *o = json_object();
    json_put(o, "name", json_of_text(f->series->name));
    json_put(o, "role", json_of_text(run->role));
    json_put(o, "unit", json_string(pl_unit_name(f->series->unit)));
    json_put(o, "decides", json_boolean(f->series->decides));
    json_put(o, "samples", json_integer((json_int_t)f->samples));
    json_put(o, "first", json_of_number(f->first));
    json_put(o, "last", json_of_number(f->last));
    json_put(o, "peak", json_of_number(f->peak));
    json_put(o, "verdict", json_string(pl_verdict_name(f->trend.verdict)));
    put_trend(o, run, &f->trend, explain_series(found, f));
    json_put(o, "warm_up_s", json_of_timed(run, f->trend.warm_up_s));
    json_put(o, "ceiling_at_s", json_of_timed(run, f->trend.ceiling_at_s));
    json_put(o, "hidden_per_hour", json_of_timed(run, f->trend.hidden_per_hour));
    json_put(o, "wait_s", json_of_timed(run, f->trend.wait_s));
    json_put(o, "fails_run", json_boolean(f->fails_run));
    json_put(o, "tolerated", json_boolean(f->tolerated));
    json_put(o, "slack", json_boolean(findings_is_slack(f)));
    json_put(o, "budget", json_of_number(f->budget));
    json_put(o, "over_budget", json_boolean(f->over_budget));
    json_put(o, "limit", json_of_number(f->limit));
    json_put(o, "limit_name", json_of_text(f->limit_name));
    json_put(o, "time_to_limit_s", json_of_timed(run, f->trend.time_to_limit_s));
    return o;
}

static json_t *all_series(const run_report *r)
{
    const findings *found = &r->found;
    json_t *list = json_array();
    PL_AUTO series_ranking ranking = ranking_of_series(found);
    PL_EACH (finding, ranking)
        json_array_append_new(list, series_json(found, *finding));
    return list;
}

static json_t *levels(const findings *found)
{
    json_t *list = json_array();
    PL_EACH (level, found->levels.levels) {
        json_t *o = json_object();
        json_put(o, "name", json_of_text(found->recording->levels.items[level->level]));
        json_put(o, "cycles", json_integer(level->cycles));
        json_put(o, "bytes_per_cycle", json_of_number(level->bytes_per_cycle));
        json_put(o, "bytes_low", json_of_number(level->low));
        json_put(o, "bytes_high", json_of_number(level->high));
        json_put(o, "leaks", json_boolean(level->leaks));
        json_array_append_new(list, o);
    }
    return list;
}

static json_t *births(const pl_run *run, const survivor_list *groups)
{
    json_t *list = json_array();
    PL_EACH (group, *groups) {
        json_t *o = json_object();
        json_put(o, "name", json_of_text(group->name));
        json_put(o, "from_s", json_of_timed(run, group->name ? NAN : group->from_s));
        json_put(o, "to_s", json_of_timed(run, group->name ? NAN : group->to_s));
        json_put(o, "bytes", json_integer(group->bytes));
        json_put(o, "blocks", json_integer(group->blocks));
        json_array_append_new(list, o);
    }
    return list;
}

static json_t *first_leaked(const run_report *r, const suspect *s)
{
    const summary_finding *own = report_summary_of_suspect(r, s);
    if (!own || s->trend.verdict != PL_LEAK || !r->summary.run.id)
        return json_null();
    const leak_life *life = leak_life_of(&r->leaks, own);
    return json_integer((life ? life->first : &r->summary)->run.id);
}

static json_t *share_of_marks(const suspect *s, int64_t bytes)
{
    return s->marks.bytes ? json_real((double)bytes / (double)s->marks.bytes) : json_null();
}

static json_t *holders(const suspect *s)
{
    json_t *list = json_array();
    PL_EACH (holder, s->marks.holders) {
        if (holder->kind == PL_HOLDER_LOST)
            continue;
        json_t *o = json_object();
        json_put(o, "path", json_of_text(holder->path));
        json_put(o, "share", share_of_marks(s, holder->bytes));
        json_put(o, "kind", json_string(pl_holder_kind_name(holder->kind)));
        json_put(o, "variable", json_of_text(holder->variable));
        json_array_append_new(list, o);
    }
    return list;
}

static json_t *shares(const suspect_shares *all)
{
    json_t *list = json_array();
    PL_EACH (share, *all) {
        json_t *o = json_object();
        PL_AUTO char *function = pl_frame_name(&share->frame);
        json_put(o, "function", json_of_text(function));
        json_put(o, "bytes", json_integer(share->bytes));
        json_array_append_new(list, o);
    }
    return list;
}

static json_t *suspect_json(const run_report *r, const suspect *s)
{
    const pl_run *run = &r->summary.run;
    json_t *o = json_object(), *frames = json_array();
    PL_AUTO char *function = wording_function(s),
                 *suppression = suppression_lines(s, &r->found.suspects);
    json_put(o, "id", json_of_text(s->id));
    json_put(o, "role", json_of_text(r->found.recording->run.role));
    json_put(o, "heap", json_of_text(s->heap));
    json_put(o, "type", json_of_text(s->type ? s->type : s->marks.type));
    json_put(o, "function", json_of_text(function));
    json_put(o, "verdict", json_string(pl_verdict_name(s->trend.verdict)));
    json_put(o, "confirmed", json_boolean(s->confirmed));
    json_put(o, "tolerated", json_boolean(s->tolerated));
    json_put(o, "suppressed", json_boolean(s->suppressed));
    json_put(o, "contained", json_boolean(s->contained));
    json_put(o, "bytes", json_integer(s->bytes));
    json_put(o, "blocks", json_integer(s->blocks));
    json_put(o, "grown_bytes", json_integer(s->grown_bytes));
    json_put(o, "backing_bytes", json_integer(s->backing_bytes));
    json_put(o, "lost_share", share_of_marks(s, s->marks.lost_bytes));
    json_put(o, "holders", holders(s));
    json_put(o, "parts", shares(&s->parts));
    json_put(o, "callers", shares(&s->callers));
    put_trend(o, run, &s->trend, explain_suspect(&r->found, s));
    json_put(o, "first_run", first_leaked(r, s));
    json_put(o, "suppression", json_of_text(suppression));
    json_put(o, "symbol_hint", json_of_text(wording_symbol_hint(&r->found.recording->profile, s)));
    PL_EACH (frame, s->frames)
        json_array_append_new(frames, json_of_frame(frame));
    json_put(o, "frames", frames);
    json_put(o, "by_birth", births(run, &s->by_birth));
    json_put(o, "by_level", births(run, &s->by_level));
    json_put(o, "by_phase", births(run, &s->by_phase));
    return o;
}

static json_t *suspects(const run_report *r)
{
    json_t *list = json_array();
    PL_EACH (s, r->found.suspects)
        json_array_append_new(list, suspect_json(r, s));
    return list;
}

static json_t *largest_stacks_json(const findings *found)
{
    json_t *list = json_array();
    largest_stacks largest = largest_stacks_find(found);
    PL_EACH (one, largest) {
        json_t *o = json_object();
        PL_AUTO char *function = large_stack_function(one);
        json_put(o, "heap", json_of_text(one->stack->heap));
        json_put(o, "function", json_of_text(function));
        json_put(o, "bytes", json_integer(one->held.bytes));
        json_put(o, "blocks", json_integer(one->held.blocks));
        json_put(o, "frame", json_of_frame(&one->frame));
        json_array_append_new(list, o);
    }
    return list;
}

static json_t *heaps(const run_report *r)
{
    json_t *list = json_array();
    PL_EACH (heap, r->found.recording->profile.heaps) {
        json_t *o = json_object();
        json_put(o, "role", json_of_text(r->found.recording->run.role));
        json_put(o, "name", json_of_text(heap->name));
        json_put(o, "custom", json_boolean(heap->custom));
        json_put(o, "bytes", json_integer(heap->bytes));
        json_put(o, "blocks", json_integer(heap->blocks));
        json_put(o, "peak_bytes", json_integer(heap->peak_bytes));
        json_put(o, "allocations", json_integer(heap->allocations));
        json_put(o, "frees", json_integer(heap->frees));
        json_put(o, "unmatched_frees", json_integer(heap->unmatched_frees));
        json_put(o, "late_frees", json_integer(heap->late_frees));
        json_array_append_new(list, o);
    }
    return list;
}

static json_t *alerts(const pl_recording *recording)
{
    json_t *list = json_array();
    PL_EACH (alert, recording->alerts) {
        json_t *o = json_object();
        json_put(o, "time_s", json_real(alert->time_s));
        json_put(o, "kind", json_string(pl_alert_kind_name(alert->kind)));
        json_put(o, "state", json_string(pl_alert_state_name(alert->firing)));
        json_put(o, "series", json_of_text(alert->series));
        json_put(o, "message", json_of_text(alert->message));
        json_array_append_new(list, o);
    }
    return list;
}

static json_t *events(const pl_recording *recording)
{
    json_t *list = json_array();
    PL_EACH (event, recording->events) {
        json_t *o = json_object();
        json_put(o, "time_s", json_real(event->time_s));
        json_put(o, "kind", json_string(pl_event_kind_name(event->kind)));
        json_put(o, "text", json_of_text(event->text));
        if (event->kind == PL_EVENT_CRASH)
            json_put(o, "stack", json_of_text(event->detail));
        json_array_append_new(list, o);
    }
    return list;
}

static json_t *history(const run_report *r)
{
    json_t *list = json_array();
    const summary_finding *lead = summary_lead(&r->summary);
    for (size_t i = report_first_shown_night(r); i < r->earlier.count; i++) {
        const run_summary *night = &r->earlier.items[i];
        const summary_finding *same =
            lead ? leak_find(night, (sighting){ &r->summary, lead }) : NULL;
        json_array_append_new(list, json_of_summary(night, same));
    }
    return list;
}

static json_t *sensitivity(const findings *found)
{
    const pl_run *run = &found->recording->run;
    const run_sensitivity *s = &found->sensitivity;
    if (!isfinite(s->rate_per_hour))
        return json_null();
    json_t *o = json_object();
    json_put(o, "rate_per_hour", json_of_timed(run, s->rate_per_hour));
    json_put(o, "rate_per_cycle", json_of_number(s->rate_per_cycle));
    json_put(o, "rate_per_step",
             json_of_number(run->step_name ? s->rate_per_hour / PL_HOUR_S : NAN));
    json_put(o, "unseen_bytes", json_of_number(s->unseen_bytes));
    return o;
}

static json_t *roles(const findings *found)
{
    json_t *list = json_array();
    for (size_t i = 0; found->recording->run.role && i < findings_role_count(found); i++) {
        const findings *role = findings_of_role(found, i);
        json_t *o = json_object();
        PL_AUTO char *headline = wording_role_headline(role);
        json_put(o, "name", json_of_text(role->recording->run.role));
        json_put(o, "verdict", json_string(pl_verdict_name(role->verdict)));
        json_put(o, "headline", json_of_text(headline));
        json_put(o, "executable", json_of_text(role->recording->run.executable));
        json_array_append_new(list, o);
    }
    return list;
}

static json_t *of_all_roles(const run_report *r, json_t *(*list_of)(const run_report *))
{
    json_t *all = json_array();
    for (size_t i = 0; i < findings_role_count(&r->found); i++) {
        run_report role = report_of_role(r, i);
        json_t *list = list_of(&role);
        json_array_extend(all, list);
        json_decref(list);
    }
    return all;
}

char *render_json(const run_report *r)
{
    static const char *const drivers[] = { NULL, "cycles", "time" };
    const findings *found = &r->found;
    const pl_run *run = &found->recording->run;
    json_t *o = json_object(), *about = json_of_run(run);
    json_put(about, "last_output", json_of_text(run->last_output));
    json_put(o, "schema", json_integer(JSON_SCHEMA_VERSION));
    json_put(o, "run", about);
    json_put(o, "valid", json_boolean(found->valid));
    json_put(o, "verdict", json_string(pl_verdict_name(found->verdict)));
    json_put(o, "over_budget", json_boolean(found->over_budget));
    json_put(o, "exit_status", json_integer(found->exit_status));
    json_put(o, "headline", json_of_text(r->summary.headline));
    json_put(o, "lead", json_of_text(found->lead ? found->lead->series->name : NULL));
    json_put(o, "sensitivity", sensitivity(found));
    json_put(o, "growth_follows", json_of_text(drivers[found->levels.follows]));
    json_put(o, "roles", roles(found));
    json_put(o, "series", of_all_roles(r, all_series));
    json_put(o, "levels", levels(found));
    json_put(o, "levels_caveat", json_of_text(found->levels.caveat));
    json_put(o, "suspects", of_all_roles(r, suspects));
    json_put(o, "largest_stacks", largest_stacks_json(found));
    json_put(o, "heaps", of_all_roles(r, heaps));
    json_put(o, "alerts", alerts(found->recording));
    json_put(o, "events", events(found->recording));
    json_put(o, "history", history(r));
    return json_finish(o);
}
