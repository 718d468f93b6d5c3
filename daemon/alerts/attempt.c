#include "daemon/alerts/attempt.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>
#include <time.h>

#include "daemon/alerts/payloads.h"
#include "store/base/text.h"
#include "store/base/work/thread.h"

enum { CONNECT_TIMEOUT_S = 15, TIMEOUT_S = 60, MAX_ANSWER_BYTES = 4096 };
enum { MAX_STATED_BYTES = 160, SHORTEST_SECRET = 8 };

#define USER_AGENT "plateau/" PLATEAU_VERSION
#define DISCORD_USER_AGENT "DiscordBot (pkg:generic/plateau, " PLATEAU_VERSION ")" /* its form */

typedef struct {
    attempt base;
    transfer transfer;
    transfers *network;
    receiver_kind kind;
    struct curl_slist *headers, *recipients;
    curl_mime *mime;
    char *url, *payload;
    pl_buffer answer;
    _Atomic bool abandoned; /* of a mail, as is this: */
    CURLcode mail_result;
} network_attempt;

static void free_attempt(network_attempt *a)
{
    curl_easy_cleanup(a->transfer.easy);
    curl_slist_free_all(a->headers);
    curl_slist_free_all(a->recipients);
    curl_mime_free(a->mime);
    pl_buffer_clear(&a->answer);
    free(a->url);
    free(a->payload);
    free(a);
}

static void cancel(attempt *base)
{
    network_attempt *a = (network_attempt *)base;
    transfers_cancel(a->network, &a->transfer);
    free_attempt(a);
}

/* Discord gives a fraction in the body, where others give whole seconds in a header. */
static double requested_pause_s(const network_attempt *a)
{
    curl_off_t header_s = 0;
    curl_easy_getinfo(a->transfer.easy, CURLINFO_RETRY_AFTER, &header_s);
    json_t *body = json_loads(a->answer.bytes, 0, NULL);
    double body_s = json_number_value(json_object_get(body, "retry_after"));
    json_decref(body);
    return fmax((double)header_s, body_s);
}

/* Whether the text repeats a part of the address that is long enough to be its secret. */
static bool quotes_address(const char *text, const char *url)
{
    bool quotes = false;
    for (size_t length; *url && !quotes; url += length + !!url[length]) {
        PL_AUTO char *part = pl_copy(url, length = strcspn(url, "/?&=:@"));
        quotes = length >= SHORTEST_SECRET && strcmp(part, "webhooks") != 0 && strstr(text, part);
    }
    return quotes;
}

/* Slack's cause is the whole body, and Discord's is in JSON. A proxy's page of HTML is no cause. */
static void add_stated_cause(const network_attempt *a, pl_buffer *cause)
{
    if (!a->answer.size || (a->kind != RECEIVER_SLACK && a->kind != RECEIVER_DISCORD))
        return;
    json_t *body = json_loads(a->answer.bytes, 0, NULL);
    PL_AUTO char *text =
        pl_text_line(!body ? a->answer.bytes
                           : member_text(body, a->kind == RECEIVER_SLACK ? "error" : "message"));
    if (*text && *text != '<' && !quotes_address(text, a->url))
        pl_buffer_printf(cause, ": %.*s", (int)pl_text_fit(text, MAX_STATED_BYTES), text);
    if (member_integer(body, "code"))
        pl_buffer_printf(cause, " (code %" PRId64 ")", member_integer(body, "code"));
    json_decref(body);
}

static attempt_result result_of_http(const network_attempt *a, long status)
{
    attempt_result result = { .outcome = ATTEMPT_REFUSED };
    if (status / 100 == 2)
        result.outcome = ATTEMPT_DELIVERED;
    else if (status == 408 || status == 429 || status / 100 == 5)
        result = (attempt_result){ ATTEMPT_FAILED, .retry_after_s = requested_pause_s(a) };
    else if (status == 404 && a->kind == RECEIVER_DISCORD) /* it bans those who keep asking */
        result.outcome = ATTEMPT_GONE;
    PL_AUTO pl_buffer cause = { 0 };
    pl_buffer_printf(&cause, "HTTP %ld", status);
    if (status / 100 == 3)
        pl_buffer_add_text(&cause, "; give the address that it redirects to");
    else
        add_stated_cause(a, &cause);
    snprintf(result.cause, sizeof result.cause, "%s", cause.bytes);
    return result;
}

static attempt_result result_of(const network_attempt *a, CURLcode code)
{
    long status = 0;
    curl_easy_getinfo(a->transfer.easy, CURLINFO_RESPONSE_CODE, &status);
    bool mail = a->kind == RECEIVER_EMAIL;
    if (!mail && status >= 200) /* whatever became of the rest of the answer */
        return result_of_http(a, status);
    attempt_result result = { .outcome = code ? ATTEMPT_FAILED : ATTEMPT_DELIVERED };
    if (code == CURLE_URL_MALFORMAT || (code && status / 100 == 5))
        result.outcome = ATTEMPT_REFUSED;
    if (status >= 400 && code != CURLE_LOGIN_DENIED)
        snprintf(result.cause, sizeof result.cause, "SMTP %ld", status);
    else
        snprintf(result.cause, sizeof result.cause, "%s", curl_easy_strerror(code));
    return result;
}

static void on_done(transfer *t, CURLcode code)
{
    network_attempt *a = (network_attempt *)((char *)t - offsetof(network_attempt, transfer));
    attempt base = a->base;
    attempt_result result = result_of(a, code);
    free_attempt(a);
    base.done(base.context, &result);
}

/* libcurl waits for a mail server's last replies even in a transfer that should not block. */
static void send_mail(void *context)
{
    network_attempt *a = context;
    a->mail_result = curl_easy_perform(a->transfer.easy);
}

static void on_mail_sent(void *context)
{
    network_attempt *a = context;
    if (a->abandoned)
        free_attempt(a);
    else
        on_done(&a->transfer, a->mail_result);
}

static void abandon_mail(attempt *base)
{
    ((network_attempt *)base)->abandoned = true;
}

/* libcurl asks at least once a second. */
static int is_abandoned(void *context, curl_off_t a, curl_off_t b, curl_off_t c, curl_off_t d)
{
    (void)a, (void)b, (void)c, (void)d;
    return ((network_attempt *)context)->abandoned;
}

static size_t keep_answer(char *bytes, size_t one, size_t size, void *context)
{
    (void)one;
    network_attempt *a = context;
    pl_buffer_add(&a->answer, bytes, size);
    return a->answer.size > MAX_ANSWER_BYTES ? 0 : size;
}

static bool is_on_loopback(const char *url)
{
    CURLU *parsed = curl_url();
    char *host = NULL;
    curl_url_set(parsed, CURLUPART_URL, url, 0);
    curl_url_get(parsed, CURLUPART_HOST, &host, 0);
    bool local = host && (!strcasecmp(host, "localhost") || !strcmp(host, "127.0.0.1") ||
                          !strcmp(host, "[::1]"));
    curl_free(host);
    curl_url_cleanup(parsed);
    return local;
}

/* A password never crosses the network in the clear. A relay on this machine has no certificate
 * worth checking. */
static long mail_encryption(const receiver *to)
{
    bool logs_in = to->smtp_user || strchr(to->smtp_url, '@');
    return is_on_loopback(to->smtp_url) ? CURLUSESSL_NONE
           : logs_in                    ? CURLUSESSL_ALL
                                        : CURLUSESSL_TRY;
}

static void prepare_mail(network_attempt *a, const receiver *to, const json_t *message)
{
    CURL *easy = a->transfer.easy;
    pl_strings headers = payload_mail_headers(message, to->smtp_from, to->address);
    PL_EACH (header, headers)
        a->headers = curl_slist_append(a->headers, *header);
    pl_strings_clear(&headers);
    a->recipients = curl_slist_append(NULL, to->address);
    a->payload = payload_mail_text(message);
    a->mime = curl_mime_init(easy);
    curl_mimepart *text = curl_mime_addpart(a->mime);
    curl_mime_data(text, a->payload, CURL_ZERO_TERMINATED);
    curl_mime_type(text, "text/plain; charset=UTF-8");
    curl_mime_encoder(text, "quoted-printable");
    curl_easy_setopt(easy, CURLOPT_URL, to->smtp_url);
    curl_easy_setopt(easy, CURLOPT_USE_SSL, mail_encryption(to));
    curl_easy_setopt(easy, CURLOPT_USERNAME, to->smtp_user);
    curl_easy_setopt(easy, CURLOPT_PASSWORD, to->smtp_password);
    curl_easy_setopt(easy, CURLOPT_MAIL_FROM, to->smtp_from);
    curl_easy_setopt(easy, CURLOPT_MAIL_RCPT, a->recipients);
    curl_easy_setopt(easy, CURLOPT_HTTPHEADER, a->headers);
    curl_easy_setopt(easy, CURLOPT_MIMEPOST, a->mime);
    curl_easy_setopt(easy, CURLOPT_NOPROGRESS, 0L);
    curl_easy_setopt(easy, CURLOPT_XFERINFOFUNCTION, is_abandoned);
    curl_easy_setopt(easy, CURLOPT_XFERINFODATA, a);
    a->base.cancel = abandon_mail;
}

/* Before version 8, which an address without one gets, retry_after is in milliseconds. Without
 * `wait`, Discord reports success before it has saved the message. */
static char *discord_url(const char *url)
{
    const char *api = strstr(url, "/api/"), *rest = api ? strstr(api, "/webhooks/") : NULL;
    const char *wait = strstr(url, "wait=") ? "" : strchr(url, '?') ? "&wait=true" : "?wait=true";
    return rest ? pl_format("%.*s/api/v10%s%s", (int)(api - url), url, rest, wait)
                : pl_format("%s%s", url, wait);
}

static char *url_of(const receiver *to)
{
    static const char alerts_path[] = "/api/v2/alerts";
    const char *url = to->address;
    if (to->kind == RECEIVER_DISCORD)
        return discord_url(url);
    if (to->kind == RECEIVER_ALERTMANAGER && !strstr(url, alerts_path))
        return pl_format("%s%s", url, &alerts_path[pl_ends_with(url, "/")]);
    return pl_strdup(url);
}

static char *payload_for(receiver_kind kind, const json_t *message)
{
    switch (kind) {
    case RECEIVER_SLACK:
        return payload_slack(message);
    case RECEIVER_DISCORD:
        return payload_discord(message);
    case RECEIVER_ALERTMANAGER:
        return payload_alertmanager(message, (double)time(NULL));
    default:
        return payload_plain(message);
    }
}

static void prepare_post(network_attempt *a, const receiver *to, const json_t *message)
{
    CURL *easy = a->transfer.easy;
    a->url = url_of(to);
    a->payload = payload_for(to->kind, message);
    a->headers = curl_slist_append(NULL, "Content-Type: application/json");
    PL_EACH (header, to->headers)
        a->headers = curl_slist_append(a->headers, *header);
    curl_easy_setopt(easy, CURLOPT_URL, a->url);
    curl_easy_setopt(easy, CURLOPT_HTTPHEADER, a->headers);
    curl_easy_setopt(easy, CURLOPT_POSTFIELDS, a->payload);
    curl_easy_setopt(easy, CURLOPT_USERAGENT,
                     to->kind == RECEIVER_DISCORD ? DISCORD_USER_AGENT : USER_AGENT);
}

attempt *attempt_start(transfers *network, const receiver *to, const json_t *message,
                       attempt_done *done, void *context)
{
    if (to->kind == RECEIVER_COMMAND)
        return attempt_command(transfers_loop(network), to->address, message, done, context);
    network_attempt *a = PL_NEW(network_attempt);
    CURL *easy = transfers_new_handle(network);
    *a = (network_attempt){ .base = { done, context, cancel },
                            .transfer = { easy, on_done },
                            .network = network,
                            .kind = to->kind };
    curl_easy_setopt(easy, CURLOPT_CONNECTTIMEOUT, (long)CONNECT_TIMEOUT_S);
    curl_easy_setopt(easy, CURLOPT_TIMEOUT, (long)TIMEOUT_S);
    curl_easy_setopt(easy, CURLOPT_WRITEFUNCTION, keep_answer);
    curl_easy_setopt(easy, CURLOPT_WRITEDATA, a);
    if (to->kind == RECEIVER_EMAIL) {
        prepare_mail(a, to, message);
        run_in_thread(transfers_loop(network), send_mail, on_mail_sent, a);
    } else {
        prepare_post(a, to, message);
        transfers_start(network, &a->transfer);
    }
    return &a->base;
}
