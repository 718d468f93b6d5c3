#include "config/alert_settings.h"

#include <ctype.h>
#include <string.h>

#include "config/secret.h"

static bool has_scheme(const char *url, const char *scheme)
{
    size_t length = strlen(scheme);
    if (strncasecmp(url, scheme, length) != 0)
        return false;
    const char *rest = url + length + (tolower((unsigned char)url[length]) == 's');
    return !strncmp(rest, "://", 3) && rest[3] && rest[3] != '/' && !strchr(rest, ' ');
}

static bool check_url(const char *url, const char *scheme, pl_error *err)
{
    return has_scheme(url, scheme) ||
           pl_fail(err, "the value is not a URL that starts with %s:// or %ss://", scheme, scheme);
}

static bool add_secret(pl_strings *list, const char *text, pl_error *err)
{
    char *secret = secret_resolve(text, err);
    if (secret)
        PL_PUSH(*list, secret);
    return secret != NULL;
}

static bool parse_http_url(void *field, const char *text, pl_error *err)
{
    pl_strings *urls = field;
    return add_secret(urls, text, err) && check_url(PL_LAST(*urls), "http", err);
}

static bool parse_smtp_url(void *field, const char *text, pl_error *err)
{
    return option_secret(field, text, err) && check_url(*(char **)field, "smtp", err);
}

static bool parse_header(void *field, const char *text, pl_error *err)
{
    pl_strings *headers = field;
    if (!add_secret(headers, text, err))
        return false;
    size_t name_length = strcspn(PL_LAST(*headers), ": ");
    return (name_length && PL_LAST(*headers)[name_length] == ':') ||
           pl_fail(err, "the value is not a header, such as 'Authorization: Bearer TOKEN'");
}

static bool check_mailbox(const char *text, pl_error *err)
{
    const char *at_sign = strchr(text, '@');
    bool plain = at_sign && at_sign != text && at_sign[1] && !strchr(at_sign + 1, '@');
    for (const char *c = text; *c; c++)
        plain &= isgraph((unsigned char)*c) && !strchr("<>(),;:\"\\", *c);
    return plain || pl_fail(err, "'%s' is not one bare address, such as qa@example.org", text);
}

static bool parse_recipient(void *field, const char *text, pl_error *err)
{
    return check_mailbox(text, err) && option_texts(field, text, err);
}

static bool parse_sender(void *field, const char *text, pl_error *err)
{
    return check_mailbox(text, err) && option_text(field, text, err);
}

#define ALERT(field) offsetof(alert_settings, field)

const option alert_options[] = {
    { "alert-command", "COMMAND", "Run this shell command with each alert as JSON on its input",
      option_texts, ALERT(addresses[RECEIVER_COMMAND]), true },
    { "alert-url", "URL", "POST each alert here as JSON", parse_http_url,
      ALERT(addresses[RECEIVER_WEBHOOK]), true },
    { "alert-header", "HEADER", "Send this header to each --alert-url", parse_header,
      ALERT(headers), true },
    { "alert-slack", "URL", "A Slack incoming webhook", parse_http_url,
      ALERT(addresses[RECEIVER_SLACK]), true },
    { "alert-discord", "URL", "A Discord webhook", parse_http_url,
      ALERT(addresses[RECEIVER_DISCORD]), true },
    { "alertmanager", "URL", "An Alertmanager; name each member of a cluster", parse_http_url,
      ALERT(addresses[RECEIVER_ALERTMANAGER]), true },
    { "alert-email", "ADDRESS", "Mail each alert here, through --smtp-url", parse_recipient,
      ALERT(addresses[RECEIVER_EMAIL]), true },
    { "smtp-url", "URL", "The mail server: smtp://HOST:587 or smtps://HOST", parse_smtp_url,
      ALERT(smtp_url), false },
    { "smtp-from", "ADDRESS", "The sender (default: plateau@ this host)", parse_sender,
      ALERT(smtp_from), false },
    { "smtp-user", "SECRET", "The user to log in as", option_secret, ALERT(smtp_user), false },
    { "smtp-password", "SECRET", "That user's password", option_secret, ALERT(smtp_password),
      false },
    { 0 },
};

bool alert_settings_check(const alert_settings *settings, pl_error *err)
{
    if (settings->addresses[RECEIVER_EMAIL].count && !settings->smtp_url)
        return pl_fail(err, "--alert-email needs --smtp-url, the mail server");
    if (!settings->smtp_user != !settings->smtp_password)
        return pl_fail(err, "--smtp-user and --smtp-password go together");
    return true;
}

void alert_settings_clear(alert_settings *settings)
{
    for (int kind = 0; kind < RECEIVER_KINDS; kind++)
        pl_strings_clear(&settings->addresses[kind]);
    pl_strings_clear(&settings->headers);
    free(settings->smtp_url);
    free(settings->smtp_from);
    free(settings->smtp_user);
    free(settings->smtp_password);
    *settings = (alert_settings){ 0 };
}
