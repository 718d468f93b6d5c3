#include "store/base/os/windows/command_line.h"

#include <errno.h>
#include <string.h>

#include "store/base/os/files.h"
#include "store/base/os/spawn.h"
#include "store/base/os/system.h"
#include "store/base/os/windows/win32.h"
#include "store/base/text.h"

/* With these, cmd.exe takes the rest of its line as it is, less a pair of quotes. */
static const char *const shell_options[] = { "/d", "/v:off", "/s", "/c" };

static char *shell_path(void)
{
    char folder[MAX_PATH] = "";
    GetSystemDirectoryA(folder, sizeof folder);
    return pl_format("%s\\cmd.exe", folder);
}

void child_add_shell_words(pl_strings *command)
{
    PL_PUSH(*command, shell_path());
    for (size_t i = 0; i < PL_COUNT(shell_options); i++)
        pl_strings_add(command, shell_options[i]);
}

static bool has_extension(const char *path, const char *extension)
{
    const char *dot = strrchr(pl_file_name(path), '.');
    return dot && !strcasecmp(dot, extension);
}

static char *program_in(const char *directory, const char *folder, const char *name)
{
    static const char *const extensions[] = { "", ".exe", ".com", ".bat", ".cmd" };
    char *stem = os_is_absolute(name)     ? pl_strdup(name)
                 : os_is_absolute(folder) ? pl_format("%s/%s", folder, name)
                                          : pl_format("%s/%s/%s", directory, folder, name);
    char *found = NULL;
    for (size_t i = !strchr(pl_file_name(name), '.'); i < PL_COUNT(extensions) && !found; i++) {
        char *path = pl_format("%s%s", stem, extensions[i]);
        DWORD attributes = GetFileAttributesA(path); /* which are all set if it is missing */
        if (!(attributes & FILE_ATTRIBUTE_DIRECTORY))
            found = _fullpath(NULL, path, 0);
        free(path);
    }
    free(stem);
    return found;
}

/* As cmd.exe does: the working folder, then the PATH. */
char *command_line_find_program(const char *program, const char *directory,
                                const pl_strings *environment, pl_error *err)
{
    os_file_info info;
    if (directory && (!os_describe(directory, &info) || !info.is_folder)) {
        pl_fail_errno(err, info.is_file ? ENOTDIR : errno, "enter %s", directory);
        return NULL;
    }
    directory = directory ? directory : ".";
    char *found = program_in(directory, ".", program);
    if (!found && pl_file_name(program) != program) {
        pl_fail_errno(err, ENOENT, "run %s", program);
        return NULL;
    }
    char *search_path = pl_strdup(os_environment_get(environment, "PATH")), *rest = search_path;
    for (char *folder; !found && (folder = strsep(&rest, ";"));) {
        folder += *folder == '"';
        folder[strcspn(folder, "\"")] = '\0';
        found = program_in(directory, folder, program);
    }
    free(search_path);
    if (!found)
        pl_fail(err, "cannot run %s: there is no such program here or on the PATH", program);
    return found;
}

bool child_check_program(const char *program, const char *directory, const pl_strings *environment,
                         pl_error *err)
{
    char *found = command_line_find_program(program, directory, environment, err);
    bool exists = found != NULL;
    free(found);
    return exists;
}

/* Backslashes count only before a quote. For cmd.exe a quote is doubled, which keeps it within the
 * quotes, and a percent sign is escaped outside them. */
static void add_word(pl_buffer *line, const char *word, bool for_shell)
{
    if (*word && !strpbrk(word, for_shell ? " \t\r\n\"%^&|<>(),;=" : " \t\r\n\"")) {
        pl_buffer_add_text(line, word);
        return;
    }
    pl_buffer_add_text(line, "\"");
    for (size_t backslashes = 0;; word++) {
        bool percent = for_shell && *word == '%';
        for (; backslashes && (!*word || *word == '"' || percent); backslashes--)
            pl_buffer_add_text(line, "\\");
        backslashes = *word == '\\' ? backslashes + 1 : 0;
        if (!*word)
            break;
        if (*word == '"')
            pl_buffer_add_text(line, for_shell ? "\"\"" : "\\\"");
        else if (percent)
            pl_buffer_add_text(line, "\"^%\"");
        else /* cmd.exe has no way to pass a line end on */
            pl_buffer_add(line, for_shell && strchr("\r\n", *word) ? " " : word, 1);
    }
    pl_buffer_add_text(line, "\"");
}

void child_quote_shell_word(pl_buffer *line, const char *word)
{
    add_word(line, word, true);
}

static bool is_shell_line(const pl_strings *words)
{
    bool is = words->count == PL_COUNT(shell_options) + 2;
    for (size_t i = 0; is && i < PL_COUNT(shell_options); i++)
        is = !strcmp(words->items[i + 1], shell_options[i]);
    return is;
}

wchar_t *command_line_of(char **program, const pl_strings *words)
{
    bool batch = has_extension(*program, ".bat") || has_extension(*program, ".cmd");
    pl_buffer line = { 0 };
    if (is_shell_line(words)) {
        pl_buffer_add_text(&line, PL_LAST(*words));
    } else {
        add_word(&line, *program, batch);
        for (size_t i = 1; i < words->count; i++) {
            pl_buffer_add_text(&line, " ");
            add_word(&line, words->items[i], batch);
        }
    }
    if (batch || is_shell_line(words)) {
        char *inner = pl_buffer_take(&line);
        free(*program);
        add_word(&line, *program = shell_path(), false);
        for (size_t i = 0; i < PL_COUNT(shell_options); i++)
            pl_buffer_printf(&line, " %s", shell_options[i]);
        pl_buffer_printf(&line, " \"%s\"", inner);
        free(inner);
    }
    wchar_t *wide = win32_wide(line.bytes);
    pl_buffer_clear(&line);
    return wide;
}

wchar_t *command_line_environment(const pl_strings *environment)
{
    pl_buffer block = { 0 };
    PL_EACH (entry, *environment) {
        wchar_t *wide = win32_wide(*entry);
        pl_buffer_add(&block, wide, (wcslen(wide) + 1) * sizeof *wide);
        free(wide);
    }
    pl_buffer_add(&block, L"\0", sizeof L"\0");
    return (wchar_t *)pl_buffer_take(&block);
}
