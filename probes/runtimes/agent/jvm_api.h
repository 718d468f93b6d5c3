/* The few functions of JNI and JVMTI that are used. */
#pragma once

#include "probes/runtimes/agent/agent.h"

/* Each interface points to a table of functions. Their places are fixed by the specifications,
 * JVMTI's counting from 1; all take integers and pointers alone. */
typedef uintptr_t (*const **jvm_interface)(void *interface, ...);

#define JNI(interface, place, ...) (*(interface))[place](interface, __VA_ARGS__)
#define JVMTI(interface, number, ...) jvm_failed(JNI(interface, (number)-1, __VA_ARGS__))

static inline bool jvm_failed(uintptr_t result)
{
    return (int)result != 0;
}

enum {
    FIND_CLASS = 6,
    GET_SUPERCLASS = 10,
    IS_ASSIGNABLE = 11,
    PUSH_LOCAL_FRAME = 19,
    POP_LOCAL_FRAME = 20,
    NEW_GLOBAL_REFERENCE = 21,
    DELETE_LOCAL_REFERENCE = 23,
    IS_SAME_OBJECT = 24,
    NEW_LOCAL_REFERENCE = 25,
    NEW_WEAK_REFERENCE = 226,
    DELETE_WEAK_REFERENCE = 227,
};

enum {
    SET_EVENT_MODE = 2,
    GET_TOP_THREAD_GROUPS = 13,
    DEALLOCATE = 47,
    GET_CLASS_SIGNATURE = 48,
    GET_SOURCE_FILE = 50,
    GET_FIELDS = 53,
    GET_INTERFACES = 54,
    GET_FIELD_NAME = 60,
    GET_METHOD_NAME = 64,
    GET_METHOD_CLASS = 65,
    GET_LINE_TABLE = 70,
    GET_LOADED_CLASSES = 78,
    GET_STACK = 104,
    GET_TAG = 106,
    SET_TAG = 107,
    FORCE_COLLECTION = 108,
    FOLLOW_REFERENCES = 115,
    ITERATE_HEAP = 116,
    SET_CALLBACKS = 122,
    DISPOSE = 127,
    ADD_CAPABILITIES = 142,
    SET_SAMPLING_INTERVAL = 156,
};

enum { MOST_LOCAL_REFERENCES = 1 << 16 }; /* -Xcheck:jni prints a warning past those announced */
enum { JVMTI_11 = 0x300b0000, GET_INTERFACE = 6 /* of the VM */, TAG_OBJECTS = 0 };

/* For FOLLOW_REFERENCES: the kinds that matter, and what its callback may answer. */
enum { BY_FIELD = 2, BY_ELEMENT = 3, BY_STATIC_FIELD = 8 };
enum { VISIT = 0x100, ABORT = 0x8000, HEAP_CALLBACKS = 16 };

/* `field` is the number of a field, and `referrer` is NULL for a root. */
typedef int jvm_reference_visitor(int kind, const int *field, int64_t class_tag,
                                  int64_t referrer_class_tag, int64_t size, int64_t *tag,
                                  const int64_t *referrer, int length, void *context);

/* From an object, or from the roots if that is NULL. The program is paused meanwhile. */
static inline bool jvm_follow(jvm_interface tools, void *object, jvm_reference_visitor *visit,
                              void *context)
{
    void *const callbacks[HEAP_CALLBACKS] = { NULL, visit };
    return !JVMTI(tools, FOLLOW_REFERENCES, 0, NULL, object, callbacks, context);
}

/* 0 if the object has none, or has been collected. */
static inline int64_t jvm_tag(jvm_interface tools, uintptr_t reference)
{
    int64_t tag = 0;
    return JVMTI(tools, GET_TAG, reference, &tag) ? 0 : tag;
}
