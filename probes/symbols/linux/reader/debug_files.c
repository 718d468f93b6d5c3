#include "probes/symbols/linux/reader/debug_files.h"

#include <elfutils/libdwelf.h>
#include <fcntl.h>
#include <fts.h>
#include <gelf.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

#include "store/base/text.h"

static const char SYSTEM_DEBUG_DIR[] = "/usr/lib/debug";

static Elf *open_elf(int fd)
{
    Elf *elf = elf_begin(fd, ELF_C_READ_MMAP, NULL);
    if (elf && elf_kind(elf) == ELF_K_ELF)
        return elf;
    elf_end(elf);
    return NULL;
}

static bool has_build_id(Elf *elf, const char *wanted)
{
    const void *bytes;
    ssize_t size = dwelf_elf_gnu_build_id(elf, &bytes);
    pl_buffer hex = { 0 };
    for (ssize_t i = 0; i < size; i++)
        pl_buffer_printf(&hex, "%02x", ((const unsigned char *)bytes)[i]);
    bool same = hex.bytes && !strcasecmp(hex.bytes, wanted);
    pl_buffer_clear(&hex);
    return same;
}

typedef enum { HOLDS_NOTHING, HOLDS_NAMES, HOLDS_LINES } contents;

static contents contents_of(Elf *elf)
{
    contents most = HOLDS_NOTHING;
    size_t names;
    if (!elf || elf_getshdrstrndx(elf, &names) != 0)
        return most;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
        GElf_Shdr header;
        if (!gelf_getshdr(section, &header) || header.sh_type == SHT_NOBITS)
            continue;
        const char *name = elf_strptr(elf, names, header.sh_name);
        if (name && pl_ends_with(name, "debug_info"))
            return HOLDS_LINES;
        if (header.sh_type == SHT_SYMTAB)
            most = HOLDS_NAMES;
    }
    return most;
}

typedef struct {
    const wanted_module *wanted;
    module_files files;
    contents best;
    const char *link; /* the name and checksum that the module gives for its debug file */
    GElf_Word checksum;
} search;

static bool belongs(const search *s, Elf *elf)
{
    if (*s->wanted->build_id)
        return has_build_id(elf, s->wanted->build_id);
    size_t size;
    const char *bytes = elf_rawfile(elf, &size);
    return s->link && bytes && crc32_z(0, (const unsigned char *)bytes, size) == s->checksum;
}

static bool is_named_after_module(const search *s, const char *path)
{
    const char *name = pl_file_name(path), *module = pl_file_name(s->wanted->path);
    if (strstr(path, "/.build-id/"))
        return strlen(s->wanted->build_id) > 2 && pl_starts_with(name, s->wanted->build_id + 2);
    return (s->link && !strcmp(name, s->link)) ||
           (pl_starts_with(name, module) && (!name[strlen(module)] || name[strlen(module)] == '.'));
}

/* Takes over path. */
static void consider(search *s, char *path)
{
    struct stat info;
    bool worth_opening = s->best != HOLDS_LINES && stat(path, &info) == 0 && S_ISREG(info.st_mode);
    int fd = worth_opening ? open(path, O_RDONLY) : -1;
    Elf *elf = fd >= 0 ? open_elf(fd) : NULL;
    if (elf && !belongs(s, elf)) {
        if (is_named_after_module(s, path))
            pl_replace(&s->files.mismatch, path);
    } else if (contents_of(elf) > s->best) {
        s->best = contents_of(elf);
        elf_end(s->files.debug);
        s->files.debug = elf;
        elf = NULL;
        fd = -1; /* libdw finds split and shared debug files relative to it */
    }
    elf_end(elf);
    if (fd >= 0)
        close(fd);
    free(path);
}

static void consider_by_build_id(search *s, const char *folder)
{
    const char *id = s->wanted->build_id;
    if (strlen(id) > 2)
        consider(s, pl_format("%s/.build-id/%.2s/%s.debug", folder, id, id + 2));
}

/* The places where debuggers look. */
static void consider_usual_places(search *s)
{
    const char *path = s->wanted->path;
    int folder = (int)(pl_file_name(path) - path);
    consider_by_build_id(s, SYSTEM_DEBUG_DIR);
    consider(s, pl_format("%s.debug", path));
    if (!s->link)
        return;
    consider(s, pl_format("%.*s%s", folder, path, s->link));
    consider(s, pl_format("%.*s.debug/%s", folder, path, s->link));
    consider(s, pl_format("%s%.*s%s", SYSTEM_DEBUG_DIR, folder, path, s->link));
}

static void consider_debug_dirs(search *s)
{
    char *const *folders = s->wanted->debug_dirs;
    for (char *const *folder = folders; *folder; folder++)
        consider_by_build_id(s, *folder);
    FTS *tree =
        *folders ? fts_open(folders, FTS_PHYSICAL | FTS_COMFOLLOW | FTS_NOCHDIR, NULL) : NULL;
    if (!tree)
        return;
    for (const FTSENT *entry; s->best != HOLDS_LINES && (entry = fts_read(tree));)
        consider(s, pl_strdup(entry->fts_path));
    fts_close(tree);
}

module_files module_files_find(const wanted_module *wanted)
{
    elf_version(EV_CURRENT);
    search s = { .wanted = wanted };
    Elf *module = open_elf(wanted->fd);
    s.files.rebuilt = module && *wanted->build_id && !has_build_id(module, wanted->build_id);
    if (s.files.rebuilt) {
        elf_end(module);
    } else if (module) {
        s.files.module = module;
        s.best = contents_of(module);
        s.link = dwelf_elf_gnu_debuglink(module, &s.checksum);
    }
    consider_usual_places(&s);
    consider_debug_dirs(&s);
    return s.files;
}

void module_files_close(module_files *files)
{
    elf_end(files->module);
    elf_end(files->debug);
    free(files->mismatch);
}
