#include "daemon/alerts/message.h"

#include <inttypes.h>
#include <string.h>

#include "store/base/json.h"
#include "store/base/os/system.h"
#include "store/base/text.h"

static json_t *new_message(const char *kind, bool firing, const char *about, const char *topic,
                           const char *text, double now)
{
    os_name host = os_host_name();
    PL_AUTO char *title = pl_format("%s on %s: %s", about, host.text, topic);
    PL_AUTO char *clean_text = pl_text_block(text, strlen(text));

    json_t *message = json_object();
    json_put(message, "schema", json_integer(JSON_SCHEMA_VERSION));
    json_put(message, "id", json_sprintf("%016" PRIx64, os_random()));
    json_put(message, "kind", json_string(kind));
    json_put(message, "state", json_string(pl_alert_state_name(firing)));
    json_put(message, "at", json_string(pl_utc_timestamp(now).text));
    json_put(message, "host", json_of_text(host.text));
    json_put(message, "title", json_of_text(title));
    json_put(message, "message", json_string(clean_text));
    static const char *const of_alerts[] = { "run",     "time_s",        "series",
                                             "suspect", "rate_per_hour", "time_to_limit_s" };
    for (size_t i = 0; i < PL_COUNT(of_alerts); i++)
        json_put(message, of_alerts[i], json_null());
    return message;
}

static const char *topic_of(const pl_alert *alert)
{
    static const char *const topics[][2] = {
        [PL_ALERT_GROWTH] = { "growth has levelled off", "unbounded growth" },
        [PL_ALERT_LIMIT] = { "the limit is no longer near", "a limit is near" },
        [PL_ALERT_BUDGET] = { "back within budget", "over budget" },
        [PL_ALERT_TARGET] = { "the target is back", "the target failed" },
    };
    return topics[alert->kind][alert->firing];
}

json_t *message_of_alert(const pl_run *run, const pl_alert *alert, double now)
{
    const char *name = run->name ? run->name : "plateau";
    json_t *message = new_message(pl_alert_kind_name(alert->kind), alert->firing, name,
                                  topic_of(alert), alert->message, now);
    json_put(message, "run",
             json_pack("{so?so}", "id", run->id ? json_integer(run->id) : NULL, "name",
                       json_of_text(name)));
    json_put(message, "time_s", json_of_number(alert->time_s));
    json_put(message, "series", json_of_text(alert->series));
    json_put(message, "suspect", json_of_text(alert->suspect));
    json_put(message, "rate_per_hour", json_of_number(alert->rate_per_hour));
    json_put(message, "time_to_limit_s", json_of_number(alert->time_to_limit_s));
    return message;
}

json_t *message_of_digest(const char *subject, const char *text, double now)
{
    return new_message("digest", true, "Digest", subject, text, now);
}

json_t *message_for_test(double now)
{
    return new_message("test", true, "plateau", "test alert",
                       "Alerts reach this receiver. Nothing is wrong.", now);
}

bool message_is(const json_t *message, const char *kind)
{
    return member_is(message, "kind", kind);
}

bool message_is_resolved(const json_t *message)
{
    return member_is(message, "state", pl_alert_state_name(false));
}

int64_t message_run_id(const json_t *message)
{
    return member_integer(json_object_get(message, "run"), "id");
}

const char *message_session(const json_t *message)
{
    return member_text(json_object_get(message, "run"), "name");
}

bool message_same_subject(const json_t *a, const json_t *b)
{
    return message_run_id(a) == message_run_id(b) && message_is(a, member_text(b, "kind")) &&
           member_is(a, "series", member_text(b, "series"));
}
