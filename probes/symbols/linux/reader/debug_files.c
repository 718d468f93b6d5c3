#include "probes/symbols/linux/reader/debug_files.h"

#include <dlfcn.h>
#include <elfutils/libdwelf.h>
#include <errno.h>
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
    PL_AUTO pl_buffer hex = { 0 };
    for (ssize_t i = 0; i < size; i++)
        pl_buffer_printf(&hex, "%02x", ((const unsigned char *)bytes)[i]);
    bool same = hex.bytes && !strcasecmp(hex.bytes, wanted);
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

static bool is_named_by_user(const search *s, const char *path)
{
    for (char *const *given = s->wanted->debug_dirs; *given; given++)
        if (!strcmp(*given, path))
            return true;
    return false;
}

/* Takes over path. */
static void consider(search *s, char *path)
{
    struct stat info;
    bool worth_opening = s->best != HOLDS_LINES && stat(path, &info) == 0 && S_ISREG(info.st_mode);
    int fd = worth_opening ? open(path, O_RDONLY) : -1;
    Elf *elf = fd >= 0 ? open_elf(fd) : NULL;
    if (elf && !belongs(s, elf)) {
        if (is_named_after_module(s, path) || is_named_by_user(s, path))
            pl_replace(&s->files.mismatch, path);
    } else if (contents_of(elf) > s->best) {
        s->best = contents_of(elf);
        elf_end(s->files.debug);
        s->files.debug = elf;
        pl_replace(&s->files.debug_path, path);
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

/* Its client is loaded only when asked for, so it need not be installed. It keeps a cache. */
static void consider_debuginfod(search *s)
{
    const char *urls = getenv("DEBUGINFOD_URLS");
    if (s->best == HOLDS_LINES || !*s->wanted->build_id || !urls || !urls[strspn(urls, " ")])
        return;
    void *library = dlopen("libdebuginfod.so.1", RTLD_LAZY);
    if (!library) {
        s->files.fetch_failure = pl_strdup("its client is not installed (libdebuginfod1)");
        return;
    }
    void *(*begin)(void) = dlsym(library, "debuginfod_begin");
    int (*find)(void *, const char *, int, char **) = dlsym(library, "debuginfod_find_debuginfo");
    void (*end)(void *) = dlsym(library, "debuginfod_end");
    void *client = begin();
    char *path;
    int fd = client ? find(client, s->wanted->build_id, 0, &path) : -ENOMEM;
    if (client)
        end(client);
    if (fd < 0) {
        s->files.fetch_failure = pl_strdup(fd == -ENOENT ? "no server has it" : strerror(-fd));
        return;
    }
    close(fd);
    consider(s, path);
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
    consider_debuginfod(&s);
    return s.files;
}

void module_files_close(module_files *files)
{
    elf_end(files->module);
    elf_end(files->debug);
    free(files->debug_path);
    free(files->fetch_failure);
    free(files->mismatch);
}
