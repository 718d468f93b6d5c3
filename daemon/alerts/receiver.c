#include "daemon/alerts/receiver.h"

#include <inttypes.h>
#include <string.h>

#include "store/base/index.h"
#include "store/base/os/system.h"

static const char *const kind_names[RECEIVER_KINDS] = {
    [RECEIVER_COMMAND] = "command",
    [RECEIVER_WEBHOOK] = "webhook",
    [RECEIVER_SLACK] = "Slack",
    [RECEIVER_DISCORD] = "Discord",
    [RECEIVER_ALERTMANAGER] = "Alertmanager",
    [RECEIVER_EMAIL] = "e-mail",
};

static uint64_t hash_text(uint64_t hash, const char *text)
{
    return text ? pl_hash(hash, text, strlen(text) + 1) : hash;
}

/* Enough bits to tell receivers apart, and far too few to spell out a token. */
static void set_key(receiver *r)
{
    uint64_t hash = hash_text(PL_HASH_START, r->address);
    PL_EACH (header, r->headers)
        hash = hash_text(hash, *header);
    hash = hash_text(hash_text(hash, r->smtp_url), r->smtp_from);
    snprintf(r->key, sizeof r->key, "%s-%010" PRIx64, kind_names[r->kind],
             (hash ^ hash >> 24) & UINT64_C(0xffffffffff));
}

static receiver receiver_at(const alert_settings *settings, receiver_kind kind, size_t position)
{
    const pl_strings *addresses = &settings->addresses[kind];
    receiver r = { .kind = kind, .address = pl_strdup(addresses->items[position]) };
    r.label = addresses->count > 1 ? pl_format("%s %zu", kind_names[kind], position + 1)
                                   : pl_strdup(kind_names[kind]);
    if (kind == RECEIVER_WEBHOOK)
        r.headers = pl_strings_copy(&settings->headers);
    if (kind == RECEIVER_EMAIL) {
        r.smtp_url = pl_strdup(settings->smtp_url);
        r.smtp_from = settings->smtp_from ? pl_strdup(settings->smtp_from)
                                          : pl_format("plateau@%s", os_host_name().text);
        r.smtp_user = pl_strdup(settings->smtp_user);
        r.smtp_password = pl_strdup(settings->smtp_password);
    }
    set_key(&r);
    return r;
}

receiver_list receivers_of(const alert_settings *settings)
{
    receiver_list receivers = { 0 };
    PL_AUTO_OF(pl_index) keys = { 0 };
    for (receiver_kind kind = 0; kind < RECEIVER_KINDS; kind++)
        for (size_t i = 0; i < settings->addresses[kind].count; i++) {
            receiver r = receiver_at(settings, kind, i);
            if (pl_index_add(&keys, r.key, strlen(r.key)) == receivers.count)
                PL_PUSH(receivers, r);
            else
                receiver_clear(&r);
        }
    return receivers;
}

void receiver_clear(receiver *r)
{
    free(r->label);
    free(r->address);
    pl_strings_clear(&r->headers);
    free(r->smtp_url);
    free(r->smtp_from);
    free(r->smtp_user);
    free(r->smtp_password);
    *r = (receiver){ 0 };
}

void receivers_clear(receiver_list *receivers)
{
    PL_EACH (r, *receivers)
        receiver_clear(r);
    PL_CLEAR(*receivers);
}
