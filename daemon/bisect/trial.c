#include "daemon/bisect/trial.h"

#include <math.h>
#include <string.h>

#include "report/history/summary.h"
#include "report/text/wording.h"
#include "store/base/json.h"

static char *last_line(const char *before, const command_result *result)
{
    const pl_buffer *text = result->err.size ? &result->err : &result->out;
    size_t end = text->size, start;
    while (end && strchr("\r\n", text->bytes[end - 1]))
        end--;
    for (start = end; start && text->bytes[start - 1] != '\n';)
        start--;
    return pl_format("%s%s%.*s", before, end ? ": " : "", (int)PL_MIN(end - start, 200),
                     text->bytes + start);
}

static pl_strings words_of_run(const trial_plan *plan, const trial *t, double planned_s,
                               const char *program)
{
    pl_strings words = { 0 };
    pl_strings_add(&words, program);
    pl_strings_add(&words, "run");
    PL_EACH (word, *plan->options)
        pl_strings_add(&words, *word);
    PL_PUSH(words, pl_format("--directory=%s", plan->directory));
    PL_PUSH(words, pl_format("--db=%s", plan->db_path));
    PL_PUSH(words, pl_format("--name=%s", plan->name));
    PL_PUSH(words, pl_format("--revision=%s", t->commit));
    PL_PUSH(words,
            pl_format("--report=%s/report.txt", plan->tree->scratch)); /* in place of a page */
    PL_PUSH(words, pl_strdup("--format=json"));
    if (plan->cycles)
        PL_PUSH(words, pl_format("--cycles=%lld", (long long)plan->cycles * t->stretch));
    if (plan->duration_s > 0)
        PL_PUSH(words, pl_format("--duration=%.3fs", plan->duration_s * t->stretch));
    if (!plan->has_extension && planned_s > 0)
        PL_PUSH(words, pl_format("--extend=%.3fs", planned_s * (TRIAL_MOST_STRETCH - t->stretch)));
    pl_strings_add(&words, "--");
    PL_EACH (word, *plan->command)
        pl_strings_add(&words, *word);
    return words;
}

static bool read_run(const trial_plan *plan, const command_result *result, trial *t, pl_error *err)
{
    json_t *report = json_loads(result->out.bytes, JSON_ALLOW_NUL, NULL);
    int64_t id = member_integer(json_object_get(report, "run"), "id");
    json_decref(report);
    run_summary_clear(&t->summary);
    if (!id) {
        t->failure = last_line("it could not be run", result);
        return true;
    }
    store *s = store_open(plan->db_path, STORE_READ, err);
    bool ok =
        s && store_load_summary(s, id, &t->summary, err) && summary_complete(s, &t->summary, err);
    store_close(s);
    if (ok && !t->summary.valid)
        t->failure = wording_validity(&t->summary.run, false);
    return ok;
}

/* How long the planned length lasts, going by a run, which may be NULL; or 0. */
static double planned_length_s(const trial_plan *plan, const trial *like)
{
    const pl_run *run = like ? &like->summary.run : NULL;
    double of_cycles =
        run && run->cycles ? run->duration_s * (double)plan->cycles / (double)run->cycles : 0;
    return of_cycles > 0 && !(plan->duration_s > 0 && plan->duration_s < of_cycles)
               ? of_cycles
               : plan->duration_s;
}

static bool soak(const trial_plan *plan, const trial *like, trial *t, pl_error *err)
{
    char program[4096];
    int code = uv_exepath(program, &(size_t){ sizeof program });
    if (code)
        return pl_fail(err, "find plateau itself: %s", uv_strerror(code));
    PL_AUTO_OF(pl_strings) words = words_of_run(plan, t, planned_length_s(plan, like), program);
    command_result result;
    bool ok = runner_run(plan->tree->runner, (command_request){ .words = &words }, &result, err) &&
              read_run(plan, &result, t, err);
    command_result_clear(&result);
    double planned_s = planned_length_s(plan, t);
    if (planned_s > 0)
        t->stretch = (int)fmin(fmax(t->stretch, round(t->summary.run.duration_s / planned_s)),
                               TRIAL_MOST_STRETCH);
    return ok;
}

bool trial_begin(const trial_plan *plan, const char *commit, const trial *like, trial *t,
                 pl_error *err)
{
    *t = (trial){ pl_strdup(commit), .stretch = like ? like->stretch : 1 };
    command_result built = { 0 };
    const command_request build = { .shell_line = plan->build, .directory = plan->tree->root };
    bool ok = work_tree_check_out(plan->tree, commit, err) &&
              runner_run(plan->tree->runner, build, &built, err);
    if (ok && built.status)
        t->failure = last_line("it does not build", &built);
    command_result_clear(&built);
    return ok && (t->failure || soak(plan, like, t, err));
}

bool trial_extend(const trial_plan *plan, trial *t, pl_error *err)
{
    t->stretch = PL_MIN(2 * t->stretch, TRIAL_MOST_STRETCH);
    return soak(plan, t, t, err);
}

void trial_clear(trial *t)
{
    free(t->commit);
    free(t->failure);
    run_summary_clear(&t->summary);
    *t = (trial){ 0 };
}
