#include "probes/runtimes/agent/jvm_frames.h"

#include <stdio.h>
#include <string.h>

enum { LONGEST_NAME = 512 };

typedef struct {
    void *method;
    int64_t position;
} java_frame;

typedef struct {
    int64_t start;
    int line;
} line_entry;

/* As the source has it: [Ljava/lang/String; is java.lang.String[]. A lambda's class has a number
 * and an address that differ from run to run, which are left out. */
static void class_name(jvm_interface tools, void *class, char *name)
{
    static const char codes[] = "ZBCSIJFD", lambda[] = "$$Lambda";
    static const char *const primitives[] = { "boolean", "byte", "char",  "short",
                                              "int",     "long", "float", "double" };
    char *signature;
    *name = '\0';
    if (JVMTI(tools, GET_CLASS_SIGNATURE, class, &signature, NULL))
        return;
    size_t dimensions = strspn(signature, "[");
    const char *element = signature + dimensions, *code = strchr(codes, *element);
    const char *text = code && *code ? primitives[code - codes] : element + 1;
    const char *generated = strstr(text, lambda);
    size_t length = generated ? generated - text + strlen(lambda) : strcspn(text, ".;"), at = 0;
    for (; at < length && at < LONGEST_NAME - 1; at++)
        name[at] = text[at] == '/' ? '.' : text[at];
    for (; dimensions-- && at < LONGEST_NAME - 2; at += 2)
        memcpy(name + at, "[]", sizeof "[]");
    name[at] = '\0';
    JVMTI(tools, DEALLOCATE, signature);
}

static int line_of(jvm_interface tools, java_frame frame)
{
    line_entry *table, found = { -1, 0 };
    int count;
    if (JVMTI(tools, GET_LINE_TABLE, frame.method, &count, &table))
        return 0;
    for (int i = 0; i < count; i++)
        if (table[i].start <= frame.position && table[i].start > found.start)
            found = table[i];
    JVMTI(tools, DEALLOCATE, table);
    return found.line;
}

static uint32_t frame_number(jvm_interface tools, jvm_interface jni, java_frame frame)
{
    uint64_t key = mix(mix(1, (uintptr_t)frame.method), frame.position);
    uint32_t number = stacks_find_frame(key);
    void *class;
    char *method = NULL, *file = NULL, owner[LONGEST_NAME], function[2 * LONGEST_NAME];
    if (number || JVMTI(tools, GET_METHOD_CLASS, frame.method, &class))
        return number;
    class_name(tools, class, owner);
    JVMTI(tools, GET_METHOD_NAME, frame.method, &method, NULL, NULL);
    JVMTI(tools, GET_SOURCE_FILE, class, &file);
    snprintf(function, sizeof function, "%s.%s", owner, method ? method : "?");
    number = stacks_add_frame(key, function, file ? file : "", line_of(tools, frame));
    JVMTI(tools, DEALLOCATE, method);
    JVMTI(tools, DEALLOCATE, file);
    JNI(jni, DELETE_LOCAL_REFERENCE, class);
    return number;
}

void jvm_frames_capture(jvm_interface tools, jvm_interface jni, void *class, backtrace *calls)
{
    java_frame found[AGENT_MAX_DEPTH - 1];
    int count = 0;
    JVMTI(tools, GET_STACK, NULL, 0, COUNT(found), found, &count);
    char name[sizeof AGENT_NEW + LONGEST_NAME] = AGENT_NEW;
    class_name(tools, class, name + strlen(name));
    *calls = (backtrace){ 1, { stacks_add_frame(0, name, "", 0) } };
    for (int i = 0; i < count; i++)
        calls->frames[calls->depth++] = frame_number(tools, jni, found[i]);
}
