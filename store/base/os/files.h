/* Paths, files and folders. On failure errno says why. The caller frees the paths it gets. */
#pragma once

#include <stdint.h>
#include <stdio.h>

#include "store/base/memory.h"

bool os_is_absolute(const char *path);
char *os_parent_folder(const char *path);
char *os_real_path(const char *path); /* absolute, without links; or NULL */
char *os_current_folder(void);        /* or NULL */
/* A file that comes with plateau, such as the probe: in a build folder or under any prefix. */
char *os_install_path(const char *name);

typedef struct {
    bool is_file, is_folder;
    uint64_t size;
    double modified_at;      /* Unix time */
    uint64_t volume, number; /* together, its identity */
} os_file_info;

bool os_describe(const char *path, os_file_info *info);
bool os_can_read(const char *path);
bool os_can_write(const char *path);

typedef enum { OS_SHARED, OS_PRIVATE } os_privacy; /* of what is newly made */

FILE *os_open_for_writing(const char *path, os_privacy privacy, bool append); /* or NULL */
bool os_replace(const char *from, const char *to); /* renames, over any file of that name */
/* These two succeed if it exists. The first leaves the locks on an existing file alone. */
bool os_make_private_file(const char *path);
bool os_make_folder(const char *path, os_privacy privacy);
char *os_make_temporary_folder(pl_error *err); /* private; or NULL */
bool os_list_folder(const char *path, pl_strings *names);
void os_remove_tree(const char *path);

/* Locks on single bytes of a file, which the system drops when their holder dies. */
typedef struct os_locks os_locks;

os_locks *os_locks_open(const char *path); /* or NULL, which the others accept */
void os_locks_set(os_locks *locks, int64_t byte, bool held);
bool os_locks_held_by_another(const os_locks *locks, int64_t byte);
void os_locks_close(os_locks *locks);
