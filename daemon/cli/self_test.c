/* plateau self-test: runs plateau itself on programs whose truth is known. */
#include <math.h>
#include <string.h>

#include "daemon/cli/commands.h"
#include "store/base/json.h"
#include "store/base/loop.h"
#include "store/base/os/files.h"
#include "store/base/os/spawn.h"
#include "store/base/os/system.h"
#include "store/base/text.h"
#include "store/sqlite/store.h"

enum { CHECK_CYCLES = 4, GAME_LEAK_BYTES = 122 * 512 /* on one level of its three */ };
#define WALK_TOLERANCE 0.02   /* HeapWalk also lists some of a heap's own tables */
#define COUNT_TOLERANCE 0.001 /* the system allocates a little for each thread */
#define RATE_TOLERANCE 0.05

static void on_output(void *outputs, int stream, const char *bytes, size_t size)
{
    pl_buffer_add((pl_buffer *)outputs + stream - 1, bytes, size);
}

static void on_gone(void *outputs, int status)
{
    (void)outputs, (void)status;
}

/* Returns the report, or NULL. */
static json_t *run_plateau(const char *folder, const char *const *words, const char *program,
                           pl_error *err)
{
    char self[4096] = "";
    uv_exepath(self, &(size_t){ sizeof self });
    PL_AUTO_OF(pl_strings) command = { 0 }, environment = os_environment();
    pl_strings_add(&command, self);
    for (; *words; words++)
        pl_strings_add(&command, *words);
    if (program)
        PL_PUSH(command, os_install_path(program));
    uv_loop_t loop;
    uv_loop_init(&loop);
    pl_buffer outputs[2] = { 0 };
    bool started = child_start(&(child_options){ .loop = &loop,
                                                 .command = &command,
                                                 .environment = &environment,
                                                 .directory = folder,
                                                 .context = outputs,
                                                 .output = on_output,
                                                 .gone = on_gone },
                               err);
    loop_finish(&loop);
    json_t *report = json_loadb(outputs[0].bytes, outputs[0].size, 0, NULL);
    if (started && !report)
        pl_fail(err, "%s", outputs[1].bytes ? outputs[1].bytes : "plateau gave no report");
    pl_buffer_clear(&outputs[0]);
    pl_buffer_clear(&outputs[1]);
    return report;
}

/* Adds what a series has gained between the ends of the first cycle and of each other. */
static bool add_gains(const pl_recording *recording, const pl_series *series, double *gains,
                      pl_error *err)
{
    PL_AUTO pl_readings scratch = { 0 };
    const pl_readings *readings = pl_recording_readings(recording, series, &scratch, err);
    double first = 0;
    for (size_t i = 0; readings && i < readings->count; i++) {
        pl_reading reading = readings->items[i];
        if (reading.ends_cycle && reading.cycle == 1)
            first = reading.value;
        else if (reading.ends_cycle && reading.cycle > 1 && reading.cycle <= CHECK_CYCLES)
            gains[reading.cycle - 1] += reading.value - first;
    }
    return readings != NULL;
}

static bool compare_with_walks(const pl_recording *recording, pl_error *err)
{
    double probed[CHECK_CYCLES] = { 0 }, walked[CHECK_CYCLES] = { 0 },
           counted[CHECK_CYCLES] = { 0 };
    PL_EACH (series, recording->series) {
        double *gains = pl_series_kind_named(series->name) == PL_SERIES_MALLOC ? probed
                        : !strcmp(series->name, "gauge/HeapWalk")              ? walked
                        : !strcmp(series->name, "gauge/counted")               ? counted
                                                                               : NULL;
        if (gains && !add_gains(recording, series, gains, err))
            return false;
    }
    for (int i = 1; i < CHECK_CYCLES; i++) {
        if (!counted[i])
            return pl_fail(err, "the probe gave no readings. %s",
                           recording->run.end_detail
                               ? recording->run.end_detail
                               : "It could not be loaded, or could not hook ntdll.dll");
        printf("  the probe %.0f bytes, HeapWalk %.0f, the program's own count %.0f\n", probed[i],
               walked[i], counted[i]);
        if (fabs(probed[i] - walked[i]) > WALK_TOLERANCE * counted[i] ||
            fabs(probed[i] - counted[i]) > COUNT_TOLERANCE * counted[i])
            return pl_fail(err, "these do not agree");
    }
    return true;
}

static bool check_heaps(const char *folder, pl_error *err)
{
    static const char *const words[] = { "run",    "--db", "heaps.db", "--format", "json",
                                         "--send", "work", "--expect", "^done",    "--cycles",
                                         "4",      "--",   NULL };
    json_t *report = run_plateau(folder, words, PLATEAU_HEAP_CHECK, err);
    PL_AUTO char *path = pl_format("%s/heaps.db", folder);
    store *s = report ? store_open(path, STORE_READ, err) : NULL;
    pl_recording recording = { 0 };
    bool ok = s &&
              store_load(s, 1, &(store_load_options){ .without_profile = true }, &recording, err) &&
              compare_with_walks(&recording, err);
    pl_recording_clear(&recording);
    store_close(s);
    json_decref(report);
    return ok;
}

static bool check_game(const char *folder, pl_error *err)
{
    static const char *const words[] = { "demo", "--db",     "game.db", "--hold",
                                         "0",    "--format", "json",    NULL };
    json_t *report = run_plateau(folder, words, NULL, err);
    if (!report)
        return false;
    const json_t *suspect = json_array_get(json_object_get(report, "suspects"), 0);
    double rate = json_number_value(json_object_get(suspect, "rate_per_cycle"));
    printf("  %s\n", member_text(report, "headline"));
    bool ok =
        (member_is(report, "verdict", "leak") && member_is(suspect, "function", "plant_tree") &&
         fabs(3 * rate / GAME_LEAK_BYTES - 1) < RATE_TOLERANCE) ||
        pl_fail(err, "plant_tree leaks %s per cycle", pl_bytes(GAME_LEAK_BYTES / 3.0).text);
    json_decref(report);
    return ok;
}

static bool perform(const char *title, bool (*check)(const char *, pl_error *), const char *folder)
{
    printf("%s\n", title);
    fflush(stdout);
    pl_error err;
    bool passed = check(folder, &err);
    PL_AUTO char *cause = pl_text_line(passed ? "" : err.message);
    printf("  %s%s\n", passed ? "passed" : "FAILED: ", cause);
    return passed;
}

int command_self_test(int argc, char **argv)
{
    pl_error err;
    if (argc && pl_name_position(argv[0], (const char *[]){ "--help", "-h" }, 2) >= 0) {
        puts("Usage: plateau self-test\n\n"
             "Checks that plateau works on this machine. It soaks the sample game and, on\n"
             "Windows, compares the probe with HeapWalk. Exits with 1 if a check fails.\n\n"
             "Examples:\n  plateau self-test");
        return 0;
    }
    if (argc)
        pl_fail(&err, "unknown option '%s'; self-test takes none", argv[0]);
    PL_AUTO char *folder = argc ? NULL : os_make_temporary_folder(&err);
    if (!folder)
        return command_fail(&err);
    bool passed =
        !*PLATEAU_HEAP_CHECK || perform("The probe against HeapWalk", check_heaps, folder);
    passed &= perform("The sample game's leak", check_game, folder);
    os_remove_tree(folder);
    return !passed;
}
