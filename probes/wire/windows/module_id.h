/* What tells one build of a program or DLL from another: the GUID and age of its debug record, as a
 * symbol server spells them. Without that record: its time stamp, size and checksum. */
#pragma once

#include <stdint.h>
#include <windows.h>

#define WIRE_CODEVIEW_SIGNATURE 0x53445352u /* RSDS */
enum { WIRE_GUID_ID_SIZE = 20, WIRE_HEADER_ID_SIZE = 12 };

typedef struct __attribute__((packed)) {
    uint32_t signature;
    GUID guid;
    uint32_t age;
    char pdb_path[];
} wire_codeview;

static inline void wire_put_big_endian(uint8_t *bytes, uint32_t value, int size)
{
    while (size--)
        *bytes++ = (uint8_t)(value >> 8 * size);
}

static inline uint32_t wire_guid_id(GUID guid, uint32_t age, uint8_t *id)
{
    wire_put_big_endian(id, guid.Data1, 4);
    wire_put_big_endian(id + 4, guid.Data2, 2);
    wire_put_big_endian(id + 6, guid.Data3, 2);
    for (int i = 0; i < 8; i++)
        id[8 + i] = guid.Data4[i];
    wire_put_big_endian(id + 16, age, 4);
    return WIRE_GUID_ID_SIZE;
}

/* Returns the id's size. record may be NULL. */
static inline uint32_t wire_module_id(const IMAGE_NT_HEADERS64 *headers,
                                      const wire_codeview *record, uint8_t *id)
{
    if (record)
        return wire_guid_id(record->guid, record->age, id);
    wire_put_big_endian(id, headers->FileHeader.TimeDateStamp, 4);
    wire_put_big_endian(id + 4, headers->OptionalHeader.SizeOfImage, 4);
    wire_put_big_endian(id + 8, headers->OptionalHeader.CheckSum, 4);
    return WIRE_HEADER_ID_SIZE;
}
