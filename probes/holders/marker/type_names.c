#include "probes/holders/marker/type_names.h"

#include <string.h>

#include "store/base/memory.h"
#include "store/base/text.h"

enum { LONGEST_NAME = 100 };

/* Each holds one object of its first argument's type. */
static const char *const WRAPPERS[] = {
    "_List_node<",  "_Fwd_list_node<",          "_Rb_tree_node<", "_Hash_node<",
    "__list_node<", "__forward_list_node<",     "__tree_node<",   "__hash_node<",
    "ArcInner<",    "_Sp_counted_ptr_inplace<", "RcInner<",       "__shared_ptr_emplace<",
};

/* The same type in two libraries reads the same. */
static const char *const SPELLINGS[][2] = {
    { "std::__cxx11::", "" },
    { "std::__1::", "" },
    { "std::__detail::", "" },
    { "std::", "" },
    { "(anonymous namespace)::", "" },
    { " >", ">" },
    { " *", "*" },
    { "__hash_value_type<", "pair<" },
    { "__value_type<", "pair<" },
    { "const ", "" },
    { " const", "" },
    { "long int", "long" },
};

static const char *const DEFAULT_ARGUMENTS[] = {
    ", allocator<", ", char_traits<", ", default_delete<",      ", less<",
    ", hash<",      ", equal_to<",    ", alloc::alloc::Global",
};

/* The comma or bracket that ends the template argument at `text`. */
static char *end_of_argument(char *text)
{
    for (int nesting = 0; *text; text++) {
        if (!nesting && (*text == ',' || *text == '>'))
            break;
        nesting += (*text == '<' || *text == '(') - (*text == '>' || *text == ')');
    }
    return text;
}

static void cut(char *from, const char *to)
{
    memmove(from, to, strlen(to) + 1);
}

/* `with` is not the longer. */
static void replace_all(char *text, const char *old, const char *with)
{
    for (char *at; (at = strstr(text, old));) {
        cut(at, at + strlen(old) - strlen(with));
        for (const char *c = with; *c; c++)
            *at++ = *c;
    }
}

char *type_name_shorten(const char *name)
{
    char *text = pl_strdup(name);
    for (size_t i = 0; i < PL_COUNT(SPELLINGS); i++)
        replace_all(text, SPELLINGS[i][0], SPELLINGS[i][1]);
    for (size_t i = 0; i < PL_COUNT(DEFAULT_ARGUMENTS); i++)
        for (char *at; (at = strstr(text, DEFAULT_ARGUMENTS[i]));)
            cut(at, end_of_argument(at + 1));
    replace_all(text, "basic_string<char>", "string");
    for (size_t i = 0; i < PL_COUNT(WRAPPERS); i++)
        if (pl_starts_with(text, WRAPPERS[i])) {
            cut(text, text + strlen(WRAPPERS[i]));
            *end_of_argument(text) = '\0';
        }
    char *arguments = strchr(text, '<');
    if (strlen(text) > LONGEST_NAME && arguments)
        *arguments = '\0';
    return text;
}

char *function_name_shorten(const char *name)
{
    char *text = type_name_shorten(name);
    text[*text ? 1 + strcspn(text + 1, "(<") : 0] = '\0';
    return text;
}
