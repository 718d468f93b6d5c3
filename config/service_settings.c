#include "config/service_settings.h"

#include <string.h>
#include <uv.h>

#include "config/secret.h"
#include "store/base/text.h"

enum { DAYS_IN_WEEK = 7, LEAST_TOKEN_LENGTH = 16 };

static bool set_ip(web_settings *web, const char *host)
{
    char inner[sizeof web->ip], bytes[16];
    bool v6 = sscanf(host, "[%45[^]]]", inner) == 1, local = !*host || !strcmp(host, "localhost");
    int family = v6 ? AF_INET6 : AF_INET;
    return !uv_inet_pton(family,
                         v6      ? inner
                         : local ? "127.0.0.1"
                                 : host,
                         bytes) &&
           !uv_inet_ntop(family, bytes, web->ip, sizeof web->ip);
}

static bool parse_address(void *field, const char *text, pl_error *err)
{
    web_settings *web = field;
    const char *colon = strrchr(text, ':');
    PL_AUTO char *host = pl_copy(text, colon ? colon - text : 0);
    int64_t port = 0;
    bool ok = option_whole_number(colon ? colon + 1 : text, 0, UINT16_MAX, &port, err) &&
              set_ip(web, host);
    web->port = (int)port;
    return ok ||
           pl_fail(err, "'%s' is not a port, or an address and a port: 9464, [::1]:9464", text);
}

/* Reads a day's name, or the first three or more letters of it. Returns -1 for anything else. */
static int scan_day(const char **text)
{
    static const char *const names[DAYS_IN_WEEK] = { "sunday",   "monday", "tuesday", "wednesday",
                                                     "thursday", "friday", "saturday" };
    const char *word = *text + strspn(*text, " ");
    size_t length = strcspn(word, " ,-");
    *text = word + length + strspn(word + length, " ");
    for (int day = 0; day < DAYS_IN_WEEK; day++)
        if (length >= 3 && !strncasecmp(word, names[day], length))
            return day;
    return -1;
}

static bool parse_days(void *field, const char *text, pl_error *err)
{
    for (const char *at = text;; at++) {
        int first = scan_day(&at), last = first;
        if (*at == '-') {
            at++;
            last = scan_day(&at);
        }
        if (first < 0 || last < 0 || (*at && *at != ','))
            return pl_fail(err, "'%s' is not a list of days, such as mon-fri or sat,sun", text);
        for (int day = first; day != last; day = (day + 1) % DAYS_IN_WEEK)
            *(unsigned *)field |= 1U << day;
        *(unsigned *)field |= 1U << last;
        if (!*at)
            return true;
    }
}

#define SERVICE(field) offsetof(service_settings, field)
#define JOB(field) offsetof(job_settings, field)
#define MAINTENANCE(field) offsetof(maintenance_settings, field)

const option service_options[] = {
    { "alert-wait", "T", "At exit, try this long to deliver what is left (default 20s)",
      option_duration, SERVICE(alert_wait_s), false },
    { "listen", "[IP:]PORT", "Serve the dashboard and /metrics (default address: 127.0.0.1)",
      parse_address, SERVICE(web), false },
    { "listen-token", "SECRET", "Ask every request for this token; needed beyond loopback",
      option_secret, SERVICE(web.token), false },
    { "listen-host", "NAME", "Answer under this host name too; repeatable", option_texts,
      SERVICE(web.host_names), true },
    { 0 },
};

const option watch_options[] = {
    { "process", "NAME", "Watch the process of this name; repeatable", option_texts,
      JOB(process_names), true },
    { "pid-file", "FILE", "Watch the process whose id is in this file; repeatable", option_texts,
      JOB(pid_files), true },
    { 0 },
};

const option job_options[] = {
    { "start", "HH:MM", "Start at this local time (default: run around the clock)",
      option_time_of_day, JOB(start_minute), false },
    { "days", "DAYS", "Start only on these days, such as mon-fri or sat,sun", parse_days, JOB(days),
      true },

    { "restart", NULL, "Launch the target again when it fails; each launch is a run", option_flag,
      JOB(restart), false },
    { "max-restarts", "N", "Give up until the next day after this many (default 10)", option_count,
      JOB(max_restarts), false },
    { 0 },
};

const option maintenance_options[] = {
    { "digest-at", "HH:MM", "Write and send the digest at this local time", option_time_of_day,
      MAINTENANCE(digest_minute), false },
    { "digest-folder", "DIR", "Write the digests here (default: beside the database)", option_text,
      MAINTENANCE(digest_folder), false },
    { "thin-after", "T", "Keep 2,000 readings of runs this old (default 14d; 0: never)",
      option_duration, MAINTENANCE(thin_after_s), false },
    { "drop-after", "T", "Keep only the verdict of runs this old (default 90d; 0: never)",
      option_duration, MAINTENANCE(drop_after_s), false },
    { 0 },
};

service_settings service_settings_default(void)
{
    return (service_settings){ .alert_wait_s = 20 };
}

job_settings job_settings_default(void)
{
    return (job_settings){ .start_minute = NO_TIME_OF_DAY, .max_restarts = 10 };
}

maintenance_settings maintenance_settings_default(void)
{
    return (maintenance_settings){ .digest_minute = NO_TIME_OF_DAY,
                                   .thin_after_s = 14 * PL_DAY_S,
                                   .drop_after_s = 90 * PL_DAY_S };
}

bool job_watches(const job_settings *settings)
{
    return settings->process_names.count || settings->pid_files.count;
}

bool job_settings_check(const job_settings *settings, pl_error *err)
{
    if (settings->process_names.count && settings->pid_files.count)
        return pl_fail(err, "\"process\" and \"pid-file\" both name the target; keep one");
    if (settings->days && settings->start_minute == NO_TIME_OF_DAY)
        return pl_fail(err, "\"days\" needs \"start\", the time of day");
    return true;
}

bool web_settings_check(const web_settings *settings, pl_error *err)
{
    if (settings->token && strlen(settings->token) < LEAST_TOKEN_LENGTH)
        return pl_fail(err, "--listen-token needs at least %d characters", LEAST_TOKEN_LENGTH);
    bool loopback = pl_starts_with(settings->ip, "127.") || !strcmp(settings->ip, "::1");
    if (*settings->ip && !loopback && !settings->token)
        return pl_fail(err, "--listen on an address beyond loopback needs --listen-token");
    return true;
}

bool web_settings_equal(const web_settings *a, const web_settings *b)
{
    bool equal = !strcmp(a->ip, b->ip) && a->port == b->port &&
                 !strcmp(a->token ? a->token : "", b->token ? b->token : "") &&
                 a->host_names.count == b->host_names.count;
    for (size_t i = 0; equal && i < a->host_names.count; i++)
        equal = !strcmp(a->host_names.items[i], b->host_names.items[i]);
    return equal;
}

web_settings web_settings_copy(const web_settings *settings)
{
    web_settings copy = *settings;
    copy.token = pl_strdup(settings->token);
    copy.host_names = pl_strings_copy(&settings->host_names);
    return copy;
}

void web_settings_clear(web_settings *settings)
{
    pl_replace(&settings->token, NULL);
    pl_strings_clear(&settings->host_names);
}

void job_settings_clear(job_settings *settings)
{
    pl_strings_clear(&settings->process_names);
    pl_strings_clear(&settings->pid_files);
}

void maintenance_settings_clear(maintenance_settings *settings)
{
    pl_replace(&settings->digest_folder, NULL);
}
