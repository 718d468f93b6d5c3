#include "probes/process/search.h"

#include <string.h>

#include "probes/process/pid_file.h"
#include "probes/process/windows/process_list.h"

typedef struct named_process {
    int id, parent; /* 0 for a parent that has ended */
    char *name;
    double created_at;
} named_process;

static bool list_processes(process_search *search, pl_error *err)
{
    process_list all = { 0 };
    bool listed = search->processes.count || process_list_refresh(&all);
    PL_EACH (process, all.processes) {
        const listed_process *parent = process_list_parent(&all, process);
        if (process->id != GetCurrentProcessId())
            PL_PUSH(search->processes,
                    (named_process){ (int)process->id, parent ? (int)parent->id : 0,
                                     win32_text(process->name), process->created_at });
    }
    process_list_clear(&all);
    return listed || pl_fail(err, "cannot list the processes");
}

static const named_process *with_id(const process_search *search, int id)
{
    PL_EACH (process, search->processes)
        if (id && process->id == id)
            return process;
    return NULL;
}

/* In any case, and with or without .exe. */
static bool has_name(const named_process *process, const char *name)
{
    size_t length = strlen(name);
    return process && !strncasecmp(process->name, name, length) &&
           (!process->name[length] || !strcasecmp(process->name + length, ".exe"));
}

static int find_by_name(const process_search *search, const char *name, pl_error *err)
{
    int found = 0;
    PL_EACH (process, search->processes) {
        if (!has_name(process, name) || has_name(with_id(search, process->parent), name))
            continue;
        if (found)
            return pl_fail(err, "processes %d and %d are both named '%s'; use a pid file", found,
                           process->id, name);
        found = process->id;
    }
    return found ? found : pl_fail(err, "no process is named '%s'", name);
}

static int find_by_file(const process_search *search, const char *path, pl_error *err)
{
    pid_file file;
    if (!pid_file_read(path, &file, err))
        return 0;
    const named_process *process = with_id(search, file.pid);
    return pid_file_check(&file, process != NULL, process ? process->created_at : 0, err);
}

int process_search_find(process_search *search, const char *name, const char *pid_path,
                        pl_error *err)
{
    if (!list_processes(search, err))
        return 0;
    return name ? find_by_name(search, name, err) : find_by_file(search, pid_path, err);
}

void process_search_clear(process_search *search)
{
    PL_EACH (process, search->processes)
        free(process->name);
    PL_CLEAR(search->processes);
}
