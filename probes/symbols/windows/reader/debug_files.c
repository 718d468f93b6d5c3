#include "probes/symbols/windows/reader/debug_files.h"

#include <stdio.h>
#include <string.h>

#include "probes/symbols/windows/reader/pdb.h"
#include "store/base/os/files.h"
#include "store/base/text.h"

enum { MAX_DEPTH = 32 };

typedef struct {
    const wanted_module *wanted;
    module_files files;
} search;

static bool is_wanted_id(const search *s, const uint8_t *id, size_t size)
{
    char hex[2 * WIRE_GUID_ID_SIZE + 1] = "";
    for (size_t i = 0; i < size; i++)
        sprintf(hex + 2 * i, "%02x", id[i]);
    return !strcasecmp(hex, s->wanted->build_id);
}

static bool is_wanted_image(const search *s, const pe_file *pe)
{
    uint8_t id[WIRE_GUID_ID_SIZE];
    return is_wanted_id(s, id, wire_module_id(pe->headers, pe->record, id));
}

/* game.pdb, game.exe and game.exe.debug, for game.exe. */
static bool is_named_after_module(const search *s, const char *path)
{
    const char *module = pl_file_name(s->wanted->path), *dot = strrchr(module, '.');
    return dot && !strncasecmp(pl_file_name(path), module, dot + 1 - module);
}

static bool is_done(const search *s)
{
    return s->files.dwarf.path || (s->files.pdb && s->files.module.path);
}

/* A file that names a PDB file may have DWARF too, but only of MinGW's start-up code. */
static bool relies_on_dwarf(const pe_file *pe)
{
    return pe->has_dwarf && !(pe->record && *pe->record->pdb_path);
}

static void consider(search *s, const char *path)
{
    uint8_t id[WIRE_GUID_ID_SIZE];
    pe_file pe = { 0 };
    bool is_pdb = !is_done(s) && pdb_read_id(path, id);
    if (!is_pdb && (is_done(s) || !pe_file_open(&pe, path)))
        return;
    if (is_pdb ? !is_wanted_id(s, id, sizeof id) : !is_wanted_image(s, &pe)) {
        if (is_named_after_module(s, path) && (is_pdb || pe.has_dwarf))
            pl_replace(&s->files.mismatch, path);
    } else if (is_pdb) {
        pl_replace(&s->files.pdb, path);
    } else if (relies_on_dwarf(&pe)) {
        pe_file_open(&s->files.dwarf, path);
    } else if (!s->files.module.path) {
        pe_file_open(&s->files.module, path);
    }
    pe_file_close(&pe);
}

static void consider_tree(search *s, const char *path, int depth)
{
    pl_strings names = { 0 };
    if (!is_done(s) && (depth > MAX_DEPTH || !os_list_folder(path, &names)))
        consider(s, path);
    PL_EACH (name, names) {
        char *inner = pl_format("%s/%s", path, *name);
        consider_tree(s, inner, depth + 1);
        free(inner);
    }
    pl_strings_clear(&names);
}

/* The places where debuggers look. A share that a stranger's DLL names is not among them: opening
 * it would send the user's credentials there. */
static void consider_usual_places(search *s)
{
    const char *path = s->wanted->path;
    const wire_codeview *record = s->files.module.record;
    if (record && *record->pdb_path) {
        char *beside = pl_format("%.*s%s", (int)(pl_file_name(path) - path), path,
                                 pl_file_name(record->pdb_path));
        consider(s, beside);
        free(beside);
        if (record->pdb_path[1] == ':')
            consider(s, record->pdb_path);
    }
    char *separate = pl_format("%s.debug", path);
    consider(s, separate);
    free(separate);
}

module_files module_files_find(const wanted_module *wanted)
{
    search s = { .wanted = wanted };
    pe_file *module = &s.files.module;
    s.files.rebuilt = pe_file_open(module, wanted->path) && !is_wanted_image(&s, module);
    if (s.files.rebuilt)
        pe_file_close(module);
    if (relies_on_dwarf(module))
        pe_file_open(&s.files.dwarf, wanted->path);
    consider_usual_places(&s);
    for (char *const *folder = wanted->debug_dirs; *folder; folder++)
        consider_tree(&s, *folder, 0);
    return s.files;
}
