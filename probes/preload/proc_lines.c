#include "probes/preload/proc_lines.h"

#include <fcntl.h>
#include <sys/syscall.h>

#include "probes/preload/originals.h"

bool proc_each_line(const char *path, bool (*visit)(const char *line, void *context), void *context)
{
    long file = syscall(SYS_openat, AT_FDCWD, path, O_RDONLY | O_CLOEXEC), size = 0;
    if (file < 0)
        return false;
    char chunk[1024], line[128];
    size_t length = 0;
    bool wanted = true;
    while (wanted && (size = syscall(SYS_read, file, chunk, sizeof chunk)) > 0)
        for (long i = 0; wanted && i < size; i++) {
            if (chunk[i] == '\n') {
                line[length] = '\0';
                length = 0;
                wanted = visit(line, context);
            } else if (length < sizeof line - 1) {
                line[length++] = chunk[i];
            }
        }
    next.syscall(SYS_close, file);
    return wanted && !size;
}

uint64_t proc_number(const char **text, unsigned base)
{
    uint64_t number = 0;
    while (**text) {
        char symbol = *(*text)++;
        unsigned digit = symbol >= 'a'   ? symbol - 'a' + 10
                         : symbol <= '9' ? symbol - '0'
                                         : (int)base;
        if (digit >= base)
            break;
        number = number * base + digit;
    }
    return number;
}
