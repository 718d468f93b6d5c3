#include "daemon/target/watched.h"

#include <string.h>

#define BETWEEN_IDS " ,\t\r\n"

static void add(session_settings *settings, int pid, const char *role)
{
    PL_EACH (known, settings->watched)
        if (known->pid == pid)
            return;
    PL_PUSH(settings->watched, (watched_process){ .pid = pid });
    snprintf(PL_LAST(settings->watched).role, sizeof settings->watched.items->role, "%s", role);
}

bool watched_add_operand(session_settings *settings, const char *operand, pl_error *err)
{
    const char *equals = strchr(operand, '='), *at = equals ? equals + 1 : operand;
    PL_AUTO char *role = pl_copy(operand, equals ? equals - operand : 0);
    bool ok = !equals || role_name_check(role, err);
    at += strspn(at, BETWEEN_IDS);
    do {
        PL_AUTO char *word = pl_copy(at, strcspn(at, BETWEEN_IDS));
        int64_t pid = 0;
        ok = ok && (option_whole_number(word, 1, INT32_MAX, &pid, err) ||
                    pl_fail(err, "'%s' is not a process id", word));
        if (ok)
            add(settings, (int)pid, role);
        at += strlen(word);
        at += strspn(at, BETWEEN_IDS);
    } while (*at);
    return ok;
}

bool watched_find(session_settings *settings, const job_settings *job, process_search *search,
                  pl_error *err)
{
    bool by_name = job->process_names.count;
    const pl_strings *words = by_name ? &job->process_names : &job->pid_files;
    PL_EACH (word, *words) {
        int pid = process_search_find(search, by_name ? *word : NULL, *word, err);
        if (!pid)
            return false;
        add(settings, pid, "");
    }
    return true;
}
