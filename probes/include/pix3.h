/* Lets code that reports its allocators to PIX compile on Linux and report to plateau. As with PIX,
 * the calls do nothing unless one of the macros below is defined. Only the memory events are here.
 */
#ifndef PLATEAU_PIX3_H
#define PLATEAU_PIX3_H

#include "plateau.h"

#if !defined(USE_PIX) && !defined(_PREFAST_) && \
    (defined(_DEBUG) || (defined(DBG) && DBG) || defined(PROFILE) || defined(PROFILE_BUILD))
#define USE_PIX
#endif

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
