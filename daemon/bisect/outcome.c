#include "daemon/bisect/outcome.h"

#include <string.h>

#include "report/history/leak_story.h"
#include "report/render/compare_render.h"
#include "store/base/json.h"

static char *headline_of(const bisect_outcome *outcome)
{
    const bisect_result *r = outcome->result;
    PL_AUTO char *place = leak_name(r->leak.finding);
    pl_buffer out = { 0 };
    pl_buffer_printf(&out, "The leak in %s began with %s", place, outcome->description);
    size_t others = 0;
    PL_EACH (commit, r->candidates)
        if (strcmp(*commit, r->bad->commit) != 0)
            pl_buffer_printf(&out, "%s%.10s",
                             others++ ? ", " : ", or with one that could not be tested: ", *commit);
    return pl_buffer_take(&out);
}

static json_t *json_of_step(const bisect_step *step)
{
    json_t *o = json_object();
    int64_t run = step->tried.summary.run.id;
    json_put(o, "commit", json_string(step->tried.commit));
    json_put(o, "result", json_string(commit_mark_name(step->mark)));
    json_put(o, "reason", json_of_text(step->tried.failure));
    json_put(o, "run", run ? json_integer(run) : json_null());
    return o;
}

static char *as_json(const bisect_result *r, const char *headline, const char *across)
{
    json_t *o = json_object(), *candidates = json_array(), *steps = json_array();
    PL_EACH (commit, r->candidates)
        json_array_append_new(candidates, json_string(*commit));
    PL_EACH (step, r->steps)
        json_array_append_new(steps, json_of_step(*step));
    json_put(o, "schema", json_integer(JSON_SCHEMA_VERSION));
    json_put(o, "headline", json_of_text(headline));
    json_put(o, "first_bad", json_of_text(r->candidates.count == 1 ? r->bad->commit : NULL));
    json_put(o, "candidates", candidates);
    json_put(o, "leak", json_of_text(summary_finding_name(r->leak.finding)));
    json_put(o, "steps", steps);
    json_put(o, "comparison", json_loads(across, 0, NULL));
    return json_finish(o);
}

char *bisect_outcome_render(const bisect_outcome *outcome, report_style style)
{
    const bisect_result *r = outcome->result;
    PL_AUTO char *headline = headline_of(outcome);
    comparison changes = compare_runs(&r->good->summary, &r->bad->summary);
    char *text = comparison_render(&(comparison_view){ &changes, .title = headline }, style);
    if (style.format == FORMAT_JSON) {
        PL_AUTO char *across = text;
        text = as_json(r, headline, across);
    }
    comparison_clear(&changes);
    return text;
}
