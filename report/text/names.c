#include "report/text/names.h"

#include <string.h>

#include "store/base/buffer.h"
#include "store/base/memory.h"
#include "store/base/text.h"

#define LONG_NAME 64

/* What the demangler adds that no programmer wrote. */
static size_t noise_at(const char *at)
{
    static const char *const noise[] = { "(anonymous namespace)::", "[abi:cxx11]",
                                         "__cxx11::", "__1::" };
    for (size_t i = 0; i < PL_COUNT(noise); i++)
        if (pl_starts_with(at, noise[i]))
            return strlen(noise[i]);
    return 0;
}

/* The length of the next token. The sign of an operator is no bracket. */
static size_t token_at(const char *at)
{
    static const char word[] = "operator";
    return pl_starts_with(at, word) ? strlen(word) + strspn(at + strlen(word), "<>=-") : 1;
}

/* What is inside brackets becomes "...", but for a short first template argument, which names the
 * type. NULL if the brackets do not pair. */
static char *outline(const char *function)
{
    PL_AUTO pl_buffer out = { 0 };
    int depth = 0;
    for (const char *at = function; *at && depth >= 0; at += token_at(at)) {
        bool opens = strchr("<(", *at), closes = strchr(">)", *at);
        depth -= closes;
        if (!depth)
            pl_buffer_add(&out, at, token_at(at));
        if (!opens || depth++ || at[1] == ')')
            continue;
        size_t first = *at == '<' ? strcspn(at + 1, "<(,>") : 0;
        first = first <= LONG_NAME / 2 && strchr(",>", at[first + 1]) ? first : 0;
        pl_buffer_printf(&out, "%.*s%s", (int)first, at + 1,
                         !first                 ? "..."
                         : at[first + 1] == ',' ? ", ..."
                                                : "");
    }
    return depth ? NULL : pl_strdup(out.bytes);
}

static char *abridged(const char *function)
{
    PL_AUTO pl_buffer plain = { 0 };
    pl_buffer_add_text(&plain, "");
    for (const char *at = function; *at;)
        if (noise_at(at))
            at += noise_at(at);
        else
            pl_buffer_add(&plain, at++, 1);
    PL_AUTO char *shorter = plain.size > LONG_NAME ? outline(plain.bytes) : NULL;
    const char *name = shorter ? shorter : plain.bytes;
    size_t fit = pl_text_fit(name, 2 * LONG_NAME);
    return pl_format("%.*s%s", (int)fit, name, name[fit] ? "..." : "");
}

char *wording_place(const char *function, const char *module)
{
    char *name = abridged(function);
    if (!module || (pl_starts_with(function, module) && function[strlen(module)] == '+'))
        return name;
    char *place = pl_format("%s (%s)", name, module);
    free(name);
    return place;
}
