/* Windows needs neither. The probe notes each handle's kind as it is opened, and a section goes
 * with its last handle or view, which process/handles and process/shared count. */
#include "probes/heap/resources.h"

void descriptors_visit(int pid, descriptor_visitor *visit, void *context)
{
    (void)pid, (void)visit, (void)context;
}

shared_objects *shared_objects_open(void)
{
    return NULL;
}

void shared_objects_close(shared_objects *objects)
{
    (void)objects;
}

void shared_objects_add(shared_objects *objects, const heap_segment *maker, wire_shared_object made)
{
    (void)objects, (void)maker, (void)made;
}

void shared_objects_visit(shared_objects *objects, shared_object_visitor *visit, void *context)
{
    (void)objects, (void)visit, (void)context;
}
