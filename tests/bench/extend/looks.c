/* usage: extend_looks FILE MIN_GROWTH SHARE...   Plays a recorded series as a run that was planned
 * for each share of its length, with --extend for the rest. Prints for each the verdicts
 * at the planned end and where the extension ended. */
#include <stdio.h>

#include "daemon/session/extension.h"
#include "probes/import/import.h"
#include "report/findings/findings.h"

static pl_verdict verdict_at(const pl_recording *recording, double time_s)
{
    findings found = { 0 };
    pl_error err;
    if (!findings_build(recording, &(findings_options){ true, time_s }, &found, &err))
        exit(fprintf(stderr, "%s\n", err.message) > 0);
    pl_verdict verdict = found.verdict;
    findings_clear(&found);
    return verdict;
}

static pl_verdict extended_verdict(const pl_recording *recording, double now_s)
{
    extension e;
    extension_begin(&e, now_s, recording->run.duration_s - now_s);
    for (;;) {
        pl_verdict verdict = verdict_at(recording, now_s);
        double wait_s = extension_note_look(&e, verdict, false, now_s, 0);
        if (!wait_s)
            return verdict;
        now_s += wait_s;
    }
}

int main(int argc, char **argv)
{
    if (argc < 3)
        return 2;
    PL_AUTO_OF(pl_strings) inputs = { 0 };
    pl_strings_add(&inputs, argv[1]);
    pl_recording recording = { 0 };
    pl_error no_pass, err;
    if (!import_recording(&(import_options){ 0 }, &inputs, &recording, &no_pass, &err))
        return fprintf(stderr, "%s\n", err.message) > 0;
    recording.criteria = pl_criteria_default();
    recording.criteria.min_growth_bytes = atof(argv[2]);
    for (int i = 3; i < argc; i++) {
        double planned_s = atof(argv[i]) * recording.run.duration_s;
        printf("%s %s\n", pl_verdict_name(verdict_at(&recording, planned_s)),
               pl_verdict_name(extended_verdict(&recording, planned_s)));
    }
    pl_recording_clear(&recording);
    return 0;
}
