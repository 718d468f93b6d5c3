/* What the probe uses of ntdll. Unlike kernel32's, these functions leave the last error alone. */
#pragma once

#include <windows.h>
#include <winternl.h>

#define THIS_PROCESS ((HANDLE)-1)
#define TICKS_PER_MS 10000ll /* a negative time is one from now */

NTSTATUS NTAPI NtAllocateVirtualMemory(HANDLE process, void **address, ULONG_PTR zero_bits,
                                       SIZE_T *size, ULONG type, ULONG protection);
NTSTATUS NTAPI NtQueryVirtualMemory(HANDLE process, const void *address, int kind, void *answer,
                                    SIZE_T size, SIZE_T *used);
NTSTATUS NTAPI NtOpenThread(HANDLE *thread, ACCESS_MASK access, OBJECT_ATTRIBUTES *attributes,
                            CLIENT_ID *id);
NTSTATUS NTAPI NtSetEvent(HANDLE event, LONG *before);
NTSTATUS NTAPI RtlWaitOnAddress(const volatile void *address, const void *unwanted, SIZE_T size,
                                const LARGE_INTEGER *timeout);
void NTAPI RtlWakeAddressSingle(const volatile void *address);
void NTAPI RtlWakeAddressAll(const volatile void *address);

/* ntdll's function of this name, or NULL. */
void *nt_function(const char *name);
