#include "daemon/alerts/payloads.h"

#include <ctype.h>
#include <inttypes.h>
#include <string.h>
#include <time.h>

#include "store/base/text.h"

/* A chat's limit is in characters, and text of that many bytes has no more. */
enum { SLACK_BYTES = 4000, DISCORD_BYTES = 2000 };
enum { SUBJECT_BYTES = 200, SUBJECT_WORD_BYTES = 18 };

/* Alertmanager drops an alert that is not renewed. The last one of a run has to outlast the waits
 * of its grouping, or nobody would be told of a crash. */
#define ALERT_LASTS_S PL_HOUR_S
#define TEST_LASTS_S 300

static char *dump(json_t *value)
{
    char *text = json_dumps(value, JSON_COMPACT);
    json_decref(value);
    return text;
}

char *payload_plain(const json_t *message)
{
    PL_AUTO char *text = json_dumps(message, JSON_COMPACT | JSON_REAL_PRECISION(15));
    char *line = pl_format("%s\n", text);
    return line;
}

static char *full_text(const json_t *message)
{
    pl_buffer text = { 0 };
    pl_buffer_add_text(&text, member_text(message, "message"));
    if (message_run_id(message))
        pl_buffer_printf(&text, "\nFor more: plateau report %" PRId64, message_run_id(message));
    return pl_buffer_take(&text);
}

typedef void character_escaper(pl_buffer *out, char c);

/* The title and the text. What does not fit is cut between characters, never inside an escape. */
static json_t *chat_text(const json_t *message, character_escaper *escape, size_t max_bytes)
{
    static const char ellipsis[] = "\n[...]";
    PL_AUTO char *body = full_text(message);
    PL_AUTO char *text = pl_format("%s\n%s", member_text(message, "title"), body);
    PL_AUTO pl_buffer out = { 0 };
    size_t fitting = 0;
    for (const char *c = text; *c && out.size <= max_bytes; c++) {
        bool starts_character = (*c & 0xc0) != 0x80;
        if (starts_character && out.size + strlen(ellipsis) <= max_bytes)
            fitting = out.size;
        escape(&out, *c);
    }
    if (out.size > max_bytes) {
        out.size = fitting;
        pl_buffer_add_text(&out, ellipsis);
    }
    json_t *value = json_string(out.bytes);
    return value;
}

static void escape_for_slack(pl_buffer *out, char c)
{
    const char *entity = c == '&' ? "&amp;" : c == '<' ? "&lt;" : c == '>' ? "&gt;" : NULL;
    pl_buffer_add(out, entity ? entity : &c, entity ? strlen(entity) : 1);
}

char *payload_slack(const json_t *message)
{
    return dump(json_pack("{so sb sb sb}", "text",
                          chat_text(message, escape_for_slack, SLACK_BYTES), "mrkdwn", false,
                          "unfurl_links", false, "unfurl_media", false));
}

static void escape_for_discord(pl_buffer *out, char c)
{
    if (strchr("\\*_~`|<>[]#", c))
        pl_buffer_add_text(out, "\\");
    pl_buffer_add(out, &c, 1);
}

char *payload_discord(const json_t *message)
{
    return dump(json_pack("{so s{s[]}}", "content",
                          chat_text(message, escape_for_discord, DISCORD_BYTES), "allowed_mentions",
                          "parse"));
}

static void put_text(json_t *object, const char *key, const char *text)
{
    if (*text)
        json_object_set_new(object, key, json_string(text));
}

static void put_number(json_t *object, const json_t *message, const char *key)
{
    json_t *number = json_object_get(message, key);
    if (json_is_number(number))
        json_object_set_new(object, key, json_sprintf("%.0f", json_number_value(number)));
}

/* The labels are an alert's identity, so whatever may change goes into the annotations. */
static json_t *labels_of(const json_t *message)
{
    const char *kind = member_text(message, "kind");
    const char *severity = message_is(message, "test")     ? "info"
                           : message_is(message, "growth") ? "warning"
                                                           : "critical";
    json_t *labels =
        json_pack("{so ss}", "alertname",
                  json_sprintf("Plateau%c%s", toupper((unsigned char)*kind), *kind ? kind + 1 : ""),
                  "severity", severity);
    put_text(labels, "host", member_text(message, "host"));
    put_text(labels, "session", message_session(message));
    put_text(labels, "series", member_text(message, "series"));
    if (message_run_id(message))
        json_object_set_new(labels, "run", json_sprintf("%" PRId64, message_run_id(message)));
    return labels;
}

char *payload_alertmanager(const json_t *message, double now)
{
    json_t *annotations = json_object();
    put_text(annotations, "summary", member_text(message, "title"));
    put_text(annotations, "description", member_text(message, "message"));
    put_text(annotations, "suspect", member_text(message, "suspect"));
    put_number(annotations, message, "rate_per_hour");
    put_number(annotations, message, "time_to_limit_s");
    const char *at = member_text(message, "at");
    pl_label lapse =
        pl_utc_timestamp(now + (message_is(message, "test") ? TEST_LASTS_S : ALERT_LASTS_S));
    return dump(json_pack("[{so so ss ss}]", "labels", labels_of(message), "annotations",
                          annotations, "startsAt", at, "endsAt",
                          message_is_resolved(message) ? at : lapse.text));
}

static bool is_plain_subject(const char *subject)
{
    for (const char *c = subject; *c; c++)
        if (!isprint((unsigned char)*c))
            return false;
    return !strstr(subject, "=?");
}

/* Beyond ASCII it takes the encoded words of RFC 2047, each of whole characters. */
static void add_subject(pl_buffer *mail, const char *title)
{
    PL_AUTO char *subject = pl_copy(title, pl_text_fit(title, SUBJECT_BYTES));
    pl_buffer_add_text(mail, "Subject: [plateau]");
    if (is_plain_subject(subject))
        pl_buffer_printf(mail, " %s", subject);
    else
        for (const char *c = subject; *c;) {
            pl_buffer_add_text(mail, "\r\n =?UTF-8?Q?");
            for (const char *end = c + pl_text_fit(c, SUBJECT_WORD_BYTES); c < end; c++)
                pl_buffer_printf(mail, isalnum((unsigned char)*c) ? "%c" : "=%02X",
                                 (unsigned char)*c);
            pl_buffer_add_text(mail, "?=");
        }
}

pl_strings payload_mail_headers(const json_t *message, const char *from, const char *to)
{
    pl_strings headers = { 0 };
    pl_buffer subject = { 0 };
    add_subject(&subject, member_text(message, "title"));
    PL_PUSH(headers, pl_format("From: plateau <%s>", from));
    PL_PUSH(headers, pl_format("To: <%s>", to));
    PL_PUSH(headers,
            pl_format("Message-ID: <%s%s>", member_text(message, "id"), strchr(from, '@')));
    PL_PUSH(headers, subject.bytes);
    pl_strings_add(&headers, "Auto-Submitted: auto-generated");
    char date[64];
    strftime(date, sizeof date, "Date: %a, %d %b %Y %H:%M:%S %z",
             localtime_r(&(time_t){ time(NULL) }, &(struct tm){ 0 }));
    pl_strings_add(&headers, date);
    return headers;
}

char *payload_mail_text(const json_t *message)
{
    PL_AUTO char *text = full_text(message);
    pl_buffer mail = { 0 };
    for (const char *c = text; *c; c++)
        pl_buffer_add(&mail, *c == '\n' ? "\r\n" : c, *c == '\n' ? 2 : 1);
    return pl_buffer_take(&mail);
}
