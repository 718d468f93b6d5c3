/* Each object is tagged with the nearest link on the way to it: a field of one object or class that
 * is not the JDK's. A stack's holder is the innermost link that leads to most of its bytes. */
#include "probes/runtimes/agent/jvm_holders.h"

#include <string.h>

#include "probes/runtimes/agent/jvm_classes.h"

enum { MOST_OBJECTS = 1 << 21, MOST_CLASSES = 1 << 18, MOST_SLOTS = 1 << 19 };
enum { NO_LINK = 1, LINKS_CLIMBED = 16, NO_FIELD = -1 };

typedef struct {
    uint32_t outer, class;
    int field;
    uint32_t stack; /* whose bytes these are */
    int64_t bytes;
} link;

/* A class's tag is less than 0, and any other object's is its link. */
struct jvm_holders {
    jvm_interface tools, jni;
    void **classes;
    uint32_t object_count, link_count;
    struct {
        bool is_library;
        int weak_field;
    } facts[MOST_CLASSES];
    link links[MOST_OBJECTS + NO_LINK + 1];
    uint32_t first_slot[AGENT_MAX_STACKS], next_slot[MOST_SLOTS]; /* each plus 1 */
};

static bool is_library(const char *name)
{
    static const char *const packages[] = { "java.",    "javax.",  "jdk.",  "sun.",
                                            "com.sun.", "kotlin.", "scala." };
    for (size_t i = 0; i < COUNT(packages); i++)
        if (!strncmp(name, packages[i], strlen(packages[i])))
            return true;
    return false;
}

/* The referent is the first field of a Reference. */
static bool tag_classes(jvm_holders *walk)
{
    void *reference = (void *)JNI(walk->jni, FIND_CLASS, "java/lang/ref/Reference");
    int count;
    if (!reference || JVMTI(walk->tools, GET_LOADED_CLASSES, &count, &walk->classes))
        return false;
    for (int i = 0; i < count && i < MOST_CLASSES; i++) {
        char name[JVM_LONGEST_NAME];
        void *class = walk->classes[i];
        jvm_class_name(walk->tools, class, name);
        walk->facts[i].is_library = is_library(name);
        walk->facts[i].weak_field = (uint8_t)JNI(walk->jni, IS_ASSIGNABLE, class, reference)
                                        ? jvm_first_inherited_field(walk->tools, walk->jni, class)
                                        : NO_FIELD;
        JVMTI(walk->tools, SET_TAG, class, (int64_t)~i);
    }
    return true;
}

static int visit(int kind, const int *field, int64_t class_tag, int64_t referrer_class_tag,
                 int64_t size, int64_t *tag, const int64_t *referrer, int length, void *context)
{
    (void)size, (void)length;
    jvm_holders *walk = context;
    int64_t owner = kind == BY_STATIC_FIELD ? *referrer : kind == BY_FIELD ? referrer_class_tag : 0;
    if (kind == BY_FIELD && owner < 0 && *field == walk->facts[~owner].weak_field)
        return 0;
    if (*tag)
        return VISIT;
    if (++walk->object_count > MOST_OBJECTS)
        return ABORT;
    *tag = referrer && *referrer > 0 ? *referrer : NO_LINK;
    bool is_next_in_list = kind == BY_FIELD && owner == class_tag;
    if (owner < 0 && !walk->facts[~owner].is_library && !is_next_in_list) {
        walk->links[walk->link_count] = (link){ (uint32_t)*tag, (uint32_t)~owner, .field = *field };
        *tag = walk->link_count++;
    }
    return VISIT;
}

static void release(jvm_holders *walk)
{
    if (walk->classes)
        JVMTI(walk->tools, DEALLOCATE, walk->classes);
    if (walk->tools)
        JVMTI(walk->tools, DISPOSE, 0);
    JNI(walk->jni, POP_LOCAL_FRAME, NULL);
    agent_unmap(walk, sizeof *walk);
}

/* With an interface of its own, whose tags all go when that does. */
jvm_holders *jvm_holders_find(jvm_interface vm, jvm_interface jni)
{
    const uint64_t capabilities[2] = { 1 << TAG_OBJECTS };
    jvm_holders *walk = agent_map(sizeof *walk);
    if (!walk || jvm_failed(JNI(jni, PUSH_LOCAL_FRAME, MOST_LOCAL_REFERENCES))) {
        agent_unmap(walk, sizeof *walk);
        return NULL;
    }
    walk->jni = jni;
    walk->link_count = NO_LINK + 1;
    if (!jvm_failed(JNI(vm, GET_INTERFACE, &walk->tools, JVMTI_11)) &&
        !JVMTI(walk->tools, ADD_CAPABILITIES, capabilities) && tag_classes(walk) &&
        jvm_follow(walk->tools, NULL, visit, walk))
        return walk;
    release(walk);
    return NULL;
}

static agent_holder holder_of(jvm_holders *walk, const script_heap *heap, uint32_t stack)
{
    int64_t total = 0;
    for (uint32_t slot = walk->first_slot[stack]; slot; slot = walk->next_slot[slot - 1])
        total += heap->slots[slot - 1].bytes;
    int64_t innermost = NO_LINK;
    for (uint32_t slot = walk->first_slot[stack]; slot; slot = walk->next_slot[slot - 1]) {
        const sample *s = &heap->slots[slot - 1];
        int64_t at = jvm_tag(walk->tools, s->block);
        for (int i = 0; at > NO_LINK && i < LINKS_CLIMBED; i++, at = walk->links[at].outer) {
            link *each = &walk->links[at];
            each->bytes = s->bytes + (each->stack == stack ? each->bytes : 0);
            each->stack = stack;
            innermost = 2 * each->bytes > total && at > innermost ? at : innermost;
        }
    }
    const link *found = &walk->links[innermost];
    char name[JVM_LONGEST_NAME];
    if (innermost == NO_LINK ||
        !jvm_field_name(walk->tools, walk->jni, walk->classes[found->class], found->field, name))
        return (agent_holder){ 0 };
    return (agent_holder){ found->bytes, stacks_add_frame(0, name, "", 0) };
}

void jvm_holders_name(jvm_holders *walk, const script_heap *heap, agent_holder *by_stack)
{
    for (uint32_t i = 0; i < heap->slot_count && i < MOST_SLOTS; i++)
        if (heap->slots[i].block && heap->slots[i].survived) {
            walk->next_slot[i] = walk->first_slot[heap->slots[i].stack];
            walk->first_slot[heap->slots[i].stack] = i + 1;
        }
    for (uint32_t stack = 1; by_stack && stack < agent.stack_count; stack++)
        by_stack[stack] = holder_of(walk, heap, stack);
    release(walk);
}
