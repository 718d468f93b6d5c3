/* Asks a Prometheus server, a page at a time. */
#include <curl/curl.h>
#include <time.h>

#include "probes/import/prometheus/metrics.h"
#include "store/base/text.h"

#define ENDPOINT "/api/v1/query_range"
#define PAGE_POINTS 2000 /* the server allows 11,000, but a fleet's page would then be huge */
#define MAX_STEPS 1000000
#define MAX_TOKEN_BYTES 16384

typedef struct {
    importer *imp;
    CURL *curl;
    CURLU *url;       /* of the endpoint */
    char *shown;      /* the server, without any password */
    pl_buffer extras; /* parameters that are passed on as they are */
    char *query;
    double start_s, end_s, step_s;
    pl_buffer body;
} request;

static bool read_parameter(request *r, const char *pair, pl_error *err)
{
    PL_AUTO char *spaced = pl_strdup(pair + strcspn(pair, "="));
    for (char *at = spaced; (at = strchr(at, '+'));)
        *at = ' ';
    char *value = curl_easy_unescape(r->curl, spaced + (*spaced != 0), 0, NULL);
    bool ok = true;
    if (pl_starts_with(pair, "query="))
        pl_replace(&r->query, value);
    else if (pl_starts_with(pair, "start="))
        ok = timestamp_parse_unix(value, &r->start_s, err);
    else if (pl_starts_with(pair, "end="))
        ok = timestamp_parse_unix(value, &r->end_s, err);
    else if (pl_starts_with(pair, "step="))
        ok = pl_parse_duration(value, &r->step_s, err);
    else
        pl_buffer_printf(&r->extras, "&%s", pair);
    curl_free(value);
    return ok || pl_fail_within(err, "in the URL");
}

static bool read_url(request *r, const char *text, pl_error *err)
{
    /* The scheme, any user and password, and the server with the path that leads to its API. */
    const regex_span *g =
        regex_match("(\\w+://)([^/?#]*@|)([^/?#]*[^?#]*?)(/api/v1[^?#]*|/|)([?#].*)?", text);
    PL_AUTO char *endpoint = g ? pl_format("%.*s" ENDPOINT, (int)(g[4].start - text), text) : NULL;
    if (!endpoint || curl_url_set(r->url, CURLUPART_URL, endpoint, 0))
        return pl_fail(err, "the URL is malformed; expected one like http://localhost:9090");
    r->shown = pl_format("%.*s%.*s", (int)g[1].size, text, (int)g[3].size, g[3].start);
    for (const char *at = text + strcspn(text, "?"); *at++; at += strcspn(at, "&")) {
        PL_AUTO char *pair = pl_copy(at, strcspn(at, "&"));
        if (*pair && !read_parameter(r, pair, err))
            return false;
    }
    return true;
}

static bool choose_range(request *r, pl_error *err)
{
    const import_options *options = r->imp->options;
    if (options->query || !r->query)
        pl_replace(&r->query, options->query ? options->query : "process_resident_memory_bytes");
    if (options->end_unix_s || !r->end_s)
        r->end_s = options->end_unix_s ? options->end_unix_s : (double)time(NULL);
    if (options->range_s || !r->start_s)
        r->start_s = r->end_s - (options->range_s ? options->range_s : PL_DAY_S);
    double range_s = r->end_s - r->start_s;
    if (options->step_s || !r->step_s)
        r->step_s = options->step_s ? options->step_s : range_s < 4 * PL_HOUR_S ? 15 : 60;
    if (range_s <= 0)
        return pl_fail(err, "the range ends before it starts");
    return range_s / r->step_s <= MAX_STEPS ||
           pl_fail(err, "the range has more than %s steps, the limit; give a longer --step",
                   pl_count(MAX_STEPS).text);
}

static size_t on_body(char *bytes, size_t size, size_t count, void *body)
{
    if (((pl_buffer *)body)->size > RESPONSE_MAX_BYTES)
        return 0;
    pl_buffer_add(body, bytes, size * count);
    return size * count;
}

static bool set_up(request *r, pl_error *err)
{
    curl_easy_setopt(r->curl, CURLOPT_CURLU, r->url);
    curl_easy_setopt(r->curl, CURLOPT_USERAGENT, "plateau/" PLATEAU_VERSION);
    curl_easy_setopt(r->curl, CURLOPT_ACCEPT_ENCODING, "");
    curl_easy_setopt(r->curl, CURLOPT_CONNECTTIMEOUT, 10L);
    curl_easy_setopt(r->curl, CURLOPT_TIMEOUT, 300L);
    curl_easy_setopt(r->curl, CURLOPT_WRITEFUNCTION, on_body);
    curl_easy_setopt(r->curl, CURLOPT_WRITEDATA, &r->body);
    const char *path = r->imp->options->token_path;
    if (!path)
        return true;
    pl_input *in = pl_input_open(path, NULL, err);
    const char *token = in ? pl_input_line(in) : NULL;
    bool ok = token && *token && strlen(token) <= MAX_TOKEN_BYTES;
    if (ok) {
        curl_easy_setopt(r->curl, CURLOPT_HTTPAUTH, CURLAUTH_BEARER);
        curl_easy_setopt(r->curl, CURLOPT_XOAUTH2_BEARER, token);
    } else if (in) {
        pl_fail(err, "%s:1: expected a token", path);
    }
    pl_input_close(in);
    return ok;
}

static bool fetch_page(request *r, const char *query, double from_s, double to_s,
                       metric_set *metrics, pl_error *err)
{
    char *escaped = curl_easy_escape(r->curl, query, 0);
    PL_AUTO char *parameters =
        pl_format("query=%s&start=%.3f&end=%.3f&step=%.3f%s", escaped, from_s, to_s, r->step_s,
                  r->extras.size ? r->extras.bytes : "");
    curl_url_set(r->url, CURLUPART_QUERY, parameters, 0);
    curl_free(escaped);

    pl_buffer_clear(&r->body);
    CURLcode code = curl_easy_perform(r->curl);
    if (code == CURLE_WRITE_ERROR)
        return pl_fail(err, "%s: the answer is larger than 1 GiB, the limit", r->shown);
    if (code)
        return pl_fail(err, "cannot ask %s: %s", r->shown, curl_easy_strerror(code));
    long status = 0;
    curl_easy_getinfo(r->curl, CURLINFO_RESPONSE_CODE, &status);
    if (status != 200 && !(r->body.size && strstr(r->body.bytes, "\"errorType\"")))
        return pl_fail(err, "%s answered with HTTP status %ld%s", r->shown, status,
                       status == 401 || status == 403 ? "; give --token-file, or a user in the URL"
                                                      : "; is that the address of Prometheus?");
    return response_read(r->imp, r->shown, &r->body, metrics, err);
}

static bool fetch_range(request *r, const char *query, metric_set *metrics, pl_error *err)
{
    for (size_t first = 0; r->start_s + (double)first * r->step_s <= r->end_s;
         first += PAGE_POINTS) {
        double from_s = r->start_s + (double)first * r->step_s;
        if (!fetch_page(r, query, from_s, fmin(from_s + (PAGE_POINTS - 1) * r->step_s, r->end_s),
                        metrics, err))
            return false;
    }
    return true;
}

/* For metric{selector}, the start times of the same targets show their restarts for certain. */
static bool fetch_start_times(request *r, metric_set *metrics, pl_error *err)
{
    const regex_span *plain = regex_match("[\\w:]+(\\{[^}]*\\}|)", r->query);
    PL_AUTO char *query = plain ? pl_format(START_TIME_METRIC "%s", plain[1].start) : NULL;
    return !query || fetch_range(r, query, metrics, err);
}

bool fetch_metrics(importer *imp, const char *url, metric_set *metrics, pl_error *err)
{
    request r = { imp, curl_easy_init(), .url = curl_url() };
    bool ok =
        ((r.curl && r.url) || pl_fail(err, "cannot start libcurl")) && read_url(&r, url, err) &&
        choose_range(&r, err) && set_up(&r, err) && fetch_range(&r, r.query, metrics, err) &&
        (metrics->series.count ||
         pl_fail(err, "%s has no series for %s from %s to %s; check --query and --range", r.shown,
                 r.query, pl_utc_timestamp(r.start_s).text, pl_utc_timestamp(r.end_s).text)) &&
        fetch_start_times(&r, metrics, err);
    if (ok) {
        importer_note(imp, "Asked %s for %s from %s to %s, with a point every %s.", r.shown,
                      r.query, pl_utc_timestamp(r.start_s).text, pl_utc_timestamp(r.end_s).text,
                      pl_duration(r.step_s).text);
        if (!imp->recording->run.name)
            imp->recording->run.name = pl_text_line(r.query);
    }
    curl_easy_cleanup(r.curl);
    curl_url_cleanup(r.url);
    pl_buffer_clear(&r.extras);
    pl_buffer_clear(&r.body);
    free(r.shown);
    free(r.query);
    return ok;
}
