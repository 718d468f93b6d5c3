/* The types of the descriptors' stacks. Descriptors that the probe did not see being opened are
 * grouped by kind and folder instead, and each group that has grown becomes a stack without frames.
 */
#include <string.h>

#include "probes/heap/heap_probe_internal.h"
#include "probes/heap/stack_types.h"
#include "store/base/text.h"

#define MAX_FOLDER_GROUPS 256 /* further ones are by kind alone */
#define MAX_GROUPS 512
#define LEAST_GROWTH 8
#define MAX_PATH_BYTES 4096

typedef struct {
    heap_probe *probe;
    probed_process *process;
    pl_index seen;        /* the numbers of the process's descriptors that the probe saw */
    heap_numbers stacks;  /* beside those */
    pl_index linked;      /* the types of files that it opened through a link */
    pl_strings as_opened; /* beside those */
    stack_types types;
} survey;

static void note_seen(void *context, const wire_block *block)
{
    survey *s = context;
    if (block->heap == WIRE_HEAP_DESCRIPTORS &&
        pl_index_add(&s->seen, &block->address, sizeof block->address) == s->stacks.count)
        PL_PUSH(s->stacks, catalog_account_stack(&s->probe->known, s->process, block->account));
}

/* Resolves the path that each stack first opened, so that the file can be called by that. */
static void note_links(survey *s)
{
    const wire_account *shared;
    for (uint32_t i = 0; (shared = PROBED_ITEM(wire_account, s->process, accounts, i)); i++) {
        wire_account account = *shared;
        const char *bytes = probed_bytes(s->process, account.path, account.path_size);
        if (!bytes || account.held.blocks < 2 || account.path_size > MAX_PATH_BYTES)
            continue;
        PL_AUTO char *given = pl_format("file %.*s", (int)account.path_size, bytes);
        uv_fs_t request;
        if (uv_fs_realpath(NULL, &request, strchr(given, ' ') + 1, NULL) == 0) {
            PL_AUTO char *type = pl_format("file %s", (const char *)request.ptr);
            if (pl_index_add(&s->linked, type, strlen(type)) == s->as_opened.count)
                pl_strings_add(&s->as_opened, given);
        }
        uv_fs_req_cleanup(&request);
    }
}

static descriptor_group *group_of(descriptor_groups *groups, const char *type) /* or NULL */
{
    size_t kind = strcspn(type, " "), length = strlen(type);
    if (pl_file_name(type) != type)
        length = pl_file_name(type) - type;
    else if (!pl_starts_with(type, "socket"))
        length = kind;
    uint32_t number = pl_index_find(&groups->index, type, length);
    if (number == PL_NONE && groups->list.count >= MAX_FOLDER_GROUPS)
        number = pl_index_find(&groups->index, type, length = kind);
    if (number == PL_NONE && groups->list.count < MAX_GROUPS) {
        number = pl_index_add(&groups->index, type, length);
        PL_PUSH(groups->list,
                (descriptor_group){ PL_NONE, .fewest = groups->surveyed ? 0 : INT64_MAX });
    }
    return number == PL_NONE ? NULL : &groups->list.items[number];
}

static void note_open(void *context, uint64_t number, const char *type)
{
    survey *s = context;
    uint32_t seen = pl_index_find(&s->seen, &number, sizeof number);
    descriptor_group *group = seen == PL_NONE ? group_of(&s->probe->groups, type) : NULL;
    uint32_t link = pl_index_find(&s->linked, type, strlen(type));
    if (seen != PL_NONE)
        stack_types_add(&s->types, s->stacks.items[seen],
                        link == PL_NONE ? type : s->as_opened.items[link]);
    if (!group)
        return;
    if (++group->count - LEAST_GROWTH >= group->fewest && group->stack == PL_NONE)
        group->stack = catalog_add_frameless(&s->probe->known, CATALOG_DESCRIPTORS);
    stack_types_add(&s->types, group->stack, type);
}

static void survey_process(survey *s, int pid, probed_process *process)
{
    s->process = process;
    s->stacks.count = 0;
    if (process && probed_has_stacks(process) && !(process->header->flags & WIRE_STOPPED)) {
        probed_visit_blocks(process, note_seen, s);
        note_links(s);
    }
    descriptors_visit(pid, note_open, s);
    pl_index_clear(&s->seen);
    pl_index_clear(&s->linked);
    pl_strings_clear(&s->as_opened);
}

void reader_survey_descriptors(heap_probe *probe, heap_usages *by_stack)
{
    survey s = { .probe = probe };
    PL_EACH (group, probe->groups.list)
        group->count = 0;
    PL_EACH (process, probe->found.counted)
        if ((*process)->current)
            survey_process(&s, (*process)->segment.pid, *process);
    PL_EACH (pid, probe->found.unprobed)
        survey_process(&s, *pid, NULL);
    int64_t total = 0;
    PL_EACH (group, probe->groups.list)
        total += group->count;
    PL_EACH (group, probe->groups.list) {
        if (total) /* else the target has gone, and what it held last stands */
            group->held = group->count;
        group->fewest = PL_MIN(group->fewest, group->held);
        reader_add_usage(by_stack, group->stack, (wire_counter){ group->held, group->held });
    }
    probe->groups.surveyed |= total > 0;
    stack_types_commit(&s.types, &probe->known);
    free(s.stacks.items);
}
