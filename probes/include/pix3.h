/* Lets code that reports its allocators to PIX compile on Linux and report to plateau. As with PIX,
 * the calls do nothing unless USE_PIX is defined. Only the memory events are here. */
#ifndef PLATEAU_PIX3_H
#define PLATEAU_PIX3_H

#include "plateau.h"

PLATEAU_INLINE_ void PIXRecordMemoryAllocationEvent(uint16_t allocatorId, void *baseAddress,
                                                    size_t size, uint64_t metadata)
{
    (void)allocatorId, (void)baseAddress, (void)size, (void)metadata;
#ifdef USE_PIX
    plateau_record_alloc(allocatorId, baseAddress, size, metadata);
#endif
}

PLATEAU_INLINE_ void PIXRecordMemoryFreeEvent(uint16_t allocatorId, void *baseAddress, size_t size,
                                              uint64_t metadata)
{
    (void)allocatorId, (void)baseAddress, (void)size, (void)metadata;
#ifdef USE_PIX
    plateau_record_free(allocatorId, baseAddress, size, metadata);
#endif
}

#endif
