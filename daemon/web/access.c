#include "daemon/web/access.h"

#include <string.h>
#include <uv.h>

#include "store/base/os/system.h"

static bool is_our_name(const web_settings *settings, const char *name)
{
    bool ours = !strcasecmp(name, "localhost") || !strcasecmp(name, os_host_name().text) ||
                !uv_inet_pton(AF_INET, name, &(uint32_t){ 0 });
    PL_EACH (allowed, settings->host_names)
        ours |= !strcasecmp(name, *allowed);
    return ours;
}

bool access_host_is_ours(const web_settings *settings, const char *host_header)
{
    if (!host_header)
        return false;
    bool bracketed = *host_header == '[';
    const char *start = host_header + bracketed;
    PL_AUTO char *name = pl_copy(start, strcspn(start, bracketed ? "]" : ":"));
    bool ours =
        bracketed ? !uv_inet_pton(AF_INET6, name, (char[16]){ 0 }) : is_our_name(settings, name);
    return ours;
}

/* Takes as long wherever the first difference lies. */
bool access_token_matches(const web_settings *settings, const char *offered)
{
    if (!offered || strlen(offered) != strlen(settings->token))
        return false;
    volatile unsigned char difference = 0;
    for (size_t i = 0; offered[i]; i++)
        difference |= offered[i] ^ settings->token[i];
    return !difference;
}

bool access_bearer_matches(const web_settings *settings, const char *authorization_header)
{
    static const char scheme[] = "Bearer ";
    return authorization_header && !strncasecmp(authorization_header, scheme, strlen(scheme)) &&
           access_token_matches(settings, authorization_header + strlen(scheme));
}
