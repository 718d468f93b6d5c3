/* What the user asked for, checked, from flags or from a config file. */
#pragma once

#include "config/options.h"
#include "store/model/run.h"
#include "store/model/workload.h"

typedef enum { PROBE_OFF, PROBE_COUNTS, PROBE_STACKS } probe_mode;
typedef enum { RUNTIMES_MODE_AUTO, RUNTIMES_MODE_OFF, RUNTIMES_MODE_COLLECT } runtimes_mode;

typedef enum { HOLDERS_AUTO, HOLDERS_ON, HOLDERS_OFF } holders_mode;

#define NO_TIME_OF_DAY (-1)

typedef struct {
    int pid;
    char role[48]; /* empty: after its program */
} watched_process;

/* One soak of one target. */
typedef struct {
    char *name;     /* NULL: after the target */
    char *revision; /* NULL: that of a launched target's directory, if git knows one */
    pl_workload workload;
    char *replay_run; /* an id or a name, or NULL */
    bool dry_run;
    PL_LIST(watched_process) watched;
    bool no_children;   /* each watched process alone */
    bool allow_crashes; /* of processes other than those launched or watched */
    probe_mode probe;
    runtimes_mode runtimes;
    holders_mode holders; /* whether the blocks are marked at the end */
    double holders_limit_bytes;
    double extend_s; /* or 0 */
    double interval_s;
    double duration_s; /* 0: no limit, as for cycles */
    int64_t cycles;
    int until_minute;       /* of the day, in local time; or NO_TIME_OF_DAY */
    double guard_bytes;     /* end a launched target past this; NAN: when the machine runs short */
    bool abort_over_budget; /* a custom heap aborts the target at the offending allocation */
    pl_criteria criteria;
} session_settings;

/* Where results go. */
typedef struct {
    char *db;     /* NULL unless given; see settings_db_path */
    char *format; /* NULL unless given */
    pl_strings reports;
} output_settings;

/* Tables for option_group, with the type of their target. */
extern const option session_options[];  /* session_settings: name, length, interval */
extern const option launch_options[];   /* session_settings: what only a launched target has */
extern const option cycle_options[];    /* session_settings: how the target is driven */
extern const option criteria_options[]; /* pl_criteria */
extern const option db_options[];       /* output_settings: --db */
extern const option output_options[];   /* output_settings: --format, --report */

session_settings session_settings_default(void);
/* Refuses settings that contradict each other. */
bool session_settings_check(const session_settings *settings, pl_error *err);
session_settings session_settings_copy(const session_settings *settings);
void session_settings_clear(session_settings *settings);
void output_settings_clear(output_settings *settings);

/* --db, else $PLATEAU_DB, else plateau.db. */
const char *settings_db_path(const output_settings *settings);
const char *probe_mode_name(probe_mode mode);
bool role_name_check(const char *name, pl_error *err);
/* HH:MM into an int, as a minute of the day. */
option_parser option_time_of_day;
