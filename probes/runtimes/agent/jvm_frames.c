#include "probes/runtimes/agent/jvm_frames.h"

#include <stdio.h>
#include <string.h>

#include "probes/runtimes/agent/jvm_classes.h"

typedef struct {
    void *method;
    int64_t position;
} java_frame;

typedef struct {
    int64_t start;
    int line;
} line_entry;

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
    char *method = NULL, *file = NULL, owner[JVM_LONGEST_NAME], function[2 * JVM_LONGEST_NAME];
    if (number || JVMTI(tools, GET_METHOD_CLASS, frame.method, &class))
        return number;
    jvm_class_name(tools, class, owner);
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
    char name[sizeof AGENT_NEW + JVM_LONGEST_NAME] = AGENT_NEW;
    jvm_class_name(tools, class, name + strlen(name));
    *calls = (backtrace){ 1, { stacks_add_frame(0, name, "", 0) } };
    for (int i = 0; i < count; i++)
        calls->frames[calls->depth++] = frame_number(tools, jni, found[i]);
}
