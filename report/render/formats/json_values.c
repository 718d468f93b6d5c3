#include "report/render/formats/json_values.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "report/text/wording.h"
#include "store/base/text.h"

json_t *json_of_timed(const pl_run *run, double number)
{
    return json_of_number(run->step_name ? NAN : number);
}

void json_put_rates(json_t *object, const pl_run *run, const double hourly[3], double per_cycle)
{
    json_put(object, "rate_per_hour", json_of_timed(run, hourly[0]));
    json_put(object, "rate_low", json_of_timed(run, hourly[1]));
    json_put(object, "rate_high", json_of_timed(run, hourly[2]));
    json_put(object, "rate_per_cycle", json_of_number(per_cycle));
    json_put(object, "rate_per_step", json_of_number(run->step_name ? hourly[0] / PL_HOUR_S : NAN));
}

json_t *json_of_run(const pl_run *run)
{
    json_t *o = json_object();
    json_put(o, "id", json_of_number(run->id ? (double)run->id : NAN));
    json_put(o, "name", json_of_text(run->name));
    json_put(o, "kind", json_string(pl_run_kind_name(run->kind)));
    json_put(o, "end", json_string(pl_end_name(run->end)));
    json_put(o, "end_detail", json_of_text(run->end_detail));
    json_put(o, "cycles", json_integer(run->cycles));
    json_put(o, "duration_s", run->step_name ? json_null() : json_real(run->duration_s));
    json_put(o, "step", json_of_text(run->step_name));
    json_put(o, "started_at",
             json_of_text(run->started_at ? pl_utc_timestamp(run->started_at).text : NULL));
    json_put(o, "revision", json_of_text(run->revision));
    json_put(o, "host", json_of_text(run->host));
    json_put(o, "executable", json_of_text(run->executable));
    json_put(o, "probe", json_of_text(run->probe));
    json_put(o, "command", json_of_text(run->command));
    json_put(o, "directory", json_of_text(run->directory));
    json_put(o, "log", json_of_text(run->log_path));
    return o;
}

json_t *json_of_frame(const pl_shown_frame *frame)
{
    json_t *o = json_object();
    json_put(o, "function", json_of_text(frame->source.function));
    json_put(o, "file", json_of_text(frame->source.file));
    json_put(o, "line", json_of_number(frame->source.line ? (double)frame->source.line : NAN));
    json_put(o, "module", json_of_text(frame->module));
    json_put(o, "offset", json_sprintf("0x%" PRIx64, frame->offset));
    json_put(o, "inlined", json_boolean(frame->source.inlined));
    return o;
}

static void put_figures(json_t *o, const pl_run *run, const summary_finding *f)
{
    json_put_rates(o, run, (double[]){ f->rate_per_hour, f->rate_low, f->rate_high },
                   f->rate_per_cycle);
    json_put(o, "ceiling", json_of_number(f->ceiling));
}

json_t *json_of_summary_finding(const pl_run *run, const summary_finding *finding)
{
    if (!finding)
        return json_null();
    json_t *o = json_object();
    json_put(o, "id", json_of_text(finding->id));
    json_put(o, "verdict", json_string(pl_verdict_name(finding->verdict)));
    put_figures(o, run, finding);
    return o;
}

json_t *json_of_summary(const run_summary *summary, const summary_finding *series)
{
    static const summary_finding unknown = { .rate_per_hour = NAN,
                                             .rate_low = NAN,
                                             .rate_high = NAN,
                                             .rate_per_cycle = NAN,
                                             .ceiling = NAN };
    bool judged = summary->headline;
    json_t *o = json_of_run(&summary->run);
    json_put(o, "verdict", json_of_text(judged ? pl_verdict_name(summary->verdict) : NULL));
    json_put(o, "valid", judged ? json_boolean(summary->valid) : json_null());
    json_put(o, "exit_status", judged ? json_integer(summary->exit_status) : json_null());
    json_put(o, "headline", json_of_text(summary->headline));
    json_put(o, "series", json_of_text(series ? series->id : NULL));
    put_figures(o, &summary->run, series ? series : &unknown);
    return o;
}

static json_t *json_of_sighting(const run_summary *summary)
{
    if (!summary)
        return json_null();
    const pl_run *run = &summary->run;
    json_t *o = json_object();
    json_put(o, "run", json_integer(run->id));
    json_put(o, "started_at",
             json_of_text(run->started_at ? pl_utc_timestamp(run->started_at).text : NULL));
    json_put(o, "revision", json_of_text(run->revision));
    return o;
}

json_t *json_of_leak(const leak_life *life, int64_t since_run_id)
{
    static const char *const states[] = { "new", "returned", "open", "fixed" };
    json_t *o = json_of_summary_finding(&life->latest->run, life->finding);
    json_put(o, "name", json_of_text(summary_finding_name(life->finding)));
    json_put(o, "role", json_of_text(life->finding->role));
    json_put(o, "state", json_string(states[leak_state_since(life, since_run_id)]));
    json_put(o, "first", json_of_sighting(life->first));
    json_put(o, "since", json_of_sighting(life->since));
    json_put(o, "latest", json_of_sighting(life->latest));
    json_put(o, "fixed", json_of_sighting(life->fixed));
    return o;
}
