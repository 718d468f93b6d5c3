#include "probes/symbols/reader/lookups.h"

#include <stdio.h>
#include <string.h>

#include "probes/symbols/reader/demangle.h"

enum { MAX_TEXT = 2000 };

static void put_field(const char *text)
{
    if (text)
        fwrite(text, 1, strnlen(text, MAX_TEXT), stdout);
    putchar('\0');
}

static void put_symbol(const char *symbol)
{
    PL_AUTO char *name = symbol ? demangle(symbol) : NULL;
    put_field(name);
}

static void put_lookup(lookup *l)
{
    if (!l->scopes.count && l->symbol)
        PL_PUSH(l->scopes, (scope){ 0 });
    printf("%zu%c", l->scopes.count, '\0');
    for (size_t i = l->scopes.count; i-- > 0;) {
        const scope *s = &l->scopes.items[i];
        if (is_mangled(s->linkage_name))
            put_symbol(s->linkage_name);
        else if (!i && (!s->name || is_mangled(l->symbol)))
            put_symbol(l->symbol); /* only the symbol has a static function's namespace */
        else
            put_field(s->name);
        if (s->folder)
            printf("%s/", s->folder);
        put_field(s->file);
        printf("%d%c", s->line > 0 ? s->line : 0, '\0');
    }
}

static int by_address(const void *a, const void *b)
{
    return PL_ORDER(((const lookup *)a)->address, ((const lookup *)b)->address);
}

static int by_order(const void *a, const void *b)
{
    return PL_ORDER(((const lookup *)a)->order, ((const lookup *)b)->order);
}

lookups lookups_read(void)
{
    lookups list = { 0 };
    /* A return address may already belong to the next line, or the next function. */
    for (uint64_t address; fread(&address, sizeof address, 1, stdin) == 1;)
        PL_PUSH(list, (lookup){ .address = address - 1, .order = list.count });
    PL_SORT(list, by_address);
    return list;
}

lookup *lookups_first_from(const lookups *list, uint64_t address)
{
    return list->items + PL_PARTITION_POINT(each, *list, each->address < address);
}

bool lookups_lies_before(const lookups *list, const lookup *l, uint64_t end)
{
    return l < list->items + list->count && l->address < end;
}

int lookups_answer(lookups *list, const char *hint)
{
    put_field(hint);
    PL_SORT(*list, by_order);
    PL_EACH (l, *list) {
        put_lookup(l);
        PL_CLEAR(l->scopes);
    }
    PL_CLEAR(*list);
    return fflush(stdout) != 0;
}
