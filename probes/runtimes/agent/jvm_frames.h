/* The few functions of JNI and JVMTI that are used, and Java's stacks. */
#pragma once

#include "probes/runtimes/agent/stacks.h"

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
    NEW_GLOBAL_REFERENCE = 21,
    DELETE_LOCAL_REFERENCE = 23,
    IS_SAME_OBJECT = 24,
    NEW_WEAK_REFERENCE = 226,
    DELETE_WEAK_REFERENCE = 227,
};

enum {
    SET_EVENT_MODE = 2,
    GET_TOP_THREAD_GROUPS = 13,
    DEALLOCATE = 47,
    GET_CLASS_SIGNATURE = 48,
    GET_SOURCE_FILE = 50,
    GET_METHOD_NAME = 64,
    GET_METHOD_CLASS = 65,
    GET_LINE_TABLE = 70,
    GET_STACK = 104,
    FORCE_COLLECTION = 108,
    ITERATE_HEAP = 116,
    SET_CALLBACKS = 122,
    ADD_CAPABILITIES = 142,
    SET_SAMPLING_INTERVAL = 156,
};

/* The calling thread's stack, beneath a frame "new CLASS". */
void jvm_frames_capture(jvm_interface tools, jvm_interface jni, void *class, backtrace *calls);
