/* The fields that hold the samples of a Java heap. */
#pragma once

#include "probes/runtimes/agent/heap.h"
#include "probes/runtimes/agent/jvm_api.h"

/* Walks the heap, which pauses the program. The result is for jvm_holders_name, or NULL. */
typedef struct jvm_holders jvm_holders;
jvm_holders *jvm_holders_find(jvm_interface vm, jvm_interface jni);
/* Fills in an agent_holder for each stack, unless by_stack is NULL, and frees the walk. */
void jvm_holders_name(jvm_holders *walk, const script_heap *heap, agent_holder *by_stack);
