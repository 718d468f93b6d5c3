/* What only the system can tell of descriptors and of shared memory. */
#pragma once

#include "probes/heap/transport.h"

/* A type is a kind, and after a space perhaps a path: "file /etc/os-release", "eventfd". */
typedef void descriptor_visitor(void *context, uint64_t number, const char *type);
void descriptors_visit(int pid, descriptor_visitor *visit, void *context);

/* The shared memory that a target has made, for as long as it exists. */
typedef struct shared_objects shared_objects;

shared_objects *shared_objects_open(void);
void shared_objects_close(shared_objects *objects);
void shared_objects_add(shared_objects *objects, const heap_segment *maker,
                        wire_shared_object made);

typedef void shared_object_visitor(void *context, uint32_t stack, int64_t bytes, const char *type);
void shared_objects_visit(shared_objects *objects, shared_object_visitor *visit, void *context);
