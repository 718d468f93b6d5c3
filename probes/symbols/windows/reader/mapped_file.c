#include "probes/symbols/windows/reader/mapped_file.h"

mapped_file mapped_file_open(const char *path)
{
    HANDLE file = CreateFileA(path, GENERIC_READ, FILE_SHARE_READ | FILE_SHARE_DELETE, NULL,
                              OPEN_EXISTING, 0, NULL);
    LARGE_INTEGER size = { 0 };
    HANDLE section = file != INVALID_HANDLE_VALUE && GetFileSizeEx(file, &size)
                         ? CreateFileMappingW(file, NULL, PAGE_READONLY, 0, 0, NULL)
                         : NULL;
    const char *bytes = section ? MapViewOfFile(section, FILE_MAP_READ, 0, 0, 0) : NULL;
    win32_close(section);
    win32_close(file);
    return (mapped_file){ bytes, bytes ? size.QuadPart : 0 };
}

const void *mapped_file_at(const mapped_file *file, uint64_t offset, uint64_t size)
{
    return file->bytes && offset <= file->size && size <= file->size - offset ? file->bytes + offset
                                                                              : NULL;
}

void mapped_file_close(mapped_file *file)
{
    if (file->bytes)
        UnmapViewOfFile(file->bytes);
    *file = (mapped_file){ 0 };
}
