#include "probes/symbols/symbols.h"

#include "probes/symbols/protocol.h"
#include "store/base/os/files.h"
#include "store/base/os/system.h"
#include "store/base/os/windows/job.h"
#include "store/base/os/windows/launch.h"
#include "store/base/text.h"

/* An open file would keep the user's linker from replacing it, so none is held. A rebuilt module is
 * told by its id. */
module_file *module_file_open(const char *path)
{
    (void)path;
    return NULL;
}

void module_file_close(module_file *file)
{
    (void)file;
}

static HANDLE file_of_addresses(const pl_location *locations, size_t count)
{
    uint64_t *addresses = pl_alloc(count, sizeof *addresses);
    for (size_t i = 0; i < count; i++)
        addresses[i] = locations[i].offset;
    HANDLE file = win32_temporary_file(addresses, count * sizeof *addresses);
    free(addresses);
    return file;
}

static bool await_reader(HANDLE process, pl_error *err)
{
    if (WaitForSingleObject(process, 1000 * SYMBOLS_MAX_CPU_S) != WAIT_OBJECT_0)
        return pl_fail(err, "%s took too long", SYMBOLS_READER);
    process_exit how = job_exit_of(process);
    if (how.kind == EXIT_CRASH)
        return pl_fail(err, "%s ended with %s", SYMBOLS_READER, how.cause);
    return !how.status || pl_fail(err, "%s failed", SYMBOLS_READER);
}

static bool run_reader(const symbols_source *source, launch_options how, pl_error *err)
{
    pl_strings words = { 0 }, environment = os_environment();
    PL_PUSH(words, os_install_path(SYMBOLS_READER));
    pl_strings_add(&words, source->module->path);
    pl_strings_add(&words, source->module->build_id ? source->module->build_id : "");
    if (source->debug_dirs)
        PL_EACH (folder, *source->debug_dirs)
            pl_strings_add(&words, *folder);
    how.needs_no_console = true;
    how.command = &words;
    how.environment = &environment;
    HANDLE process = launch_process(&how, err);
    bool ok = process && await_reader(process, err);
    win32_close(process);
    pl_strings_clear(&environment);
    pl_strings_clear(&words);
    return ok;
}

static bool read_answer(HANDLE file, pl_location *locations, size_t count, char **hint,
                        pl_error *err)
{
    DWORD size = GetFileSize(file, NULL);
    char *answer = pl_alloc(size + 1ull, 1);
    bool ok = (SetFilePointer(file, 0, NULL, FILE_BEGIN) == 0 &&
               ReadFile(file, answer, size, &size, NULL)) ||
              win32_fail(err, "read the answer of %s", SYMBOLS_READER);
    if (ok)
        *hint = symbols_parse_answer(answer, size, locations, count);
    free(answer);
    return ok;
}

char *symbols_resolve(const symbols_source *source, pl_location *locations, size_t count)
{
    pl_error err;
    char *hint = NULL;
    launch_options how = { .job = job_create(&(int){ 0 }),
                           .streams = { file_of_addresses(locations, count),
                                        win32_temporary_file(NULL, 0),
                                        win32_temporary_file(NULL, 0) } };
    bool ok = (how.job && how.streams[0] && how.streams[1] && how.streams[2]) ||
              win32_fail(&err, "make a temporary file");
    if (!ok || !run_reader(source, how, &err) ||
        !read_answer(how.streams[1], locations, count, &hint, &err))
        hint = pl_format("The symbols of %s could not be read: %s.",
                         pl_file_name(source->module->path), err.message);
    for (size_t i = 0; i < PL_COUNT(how.streams); i++)
        win32_close(how.streams[i]);
    win32_close(how.job);
    return hint;
}
