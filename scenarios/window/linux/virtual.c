/* A private Xvfb. */
#include <errno.h>
#include <fcntl.h>
#include <spawn.h>
#include <string.h>
#include <unistd.h>
#include <uv.h>

#include "scenarios/window/linux/x11.h"
#include "store/base/os/files.h"

enum { COOKIE_BYTES = 16, NUMBER_FD = 3 };

/* One entry of an Xauthority file, for any address and display. */
static bool write_cookie(const char *path, pl_error *err)
{
    static const char head[] = "\xff\xff\0\0\0\0\0\x12MIT-MAGIC-COOKIE-1\0\x10";
    char entry[sizeof head - 1 + COOKIE_BYTES];
    memcpy(entry, head, sizeof head - 1);
    int failure = uv_random(NULL, NULL, entry + sizeof head - 1, COOKIE_BYTES, 0, NULL);
    FILE *file = failure ? NULL : os_open_for_writing(path, OS_PRIVATE, false);
    bool written = file && fwrite(entry, sizeof entry, 1, file) == 1;
    return (file && fclose(file) == 0 && written) ||
           pl_fail_errno(err, failure ? -failure : errno, "write %s", path);
}

/* The server picks a free display, and tells its number when it is ready. -1 on failure. */
static int start_server(int width, int height, const char *authority, pl_error *err)
{
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0)
        return pl_fail_errno(err, errno, "start Xvfb"), -1;
    char size[32], number[16] = "";
    snprintf(size, sizeof size, "%dx%dx24", width, height);
    const char *words[] = { "Xvfb",    "-displayfd", "3",   "-screen",  "0",  size, "-auth",
                            authority, "-nolisten",  "tcp", "-noreset", "-s", "0",  NULL };
    posix_spawn_file_actions_t files;
    posix_spawn_file_actions_init(&files);
    posix_spawn_file_actions_adddup2(&files, ends[1], NUMBER_FD);
    posix_spawn_file_actions_addopen(&files, STDIN_FILENO, "/dev/null", O_RDWR, 0);
    posix_spawn_file_actions_adddup2(&files, STDERR_FILENO, STDOUT_FILENO);
    int failure = posix_spawnp(&(pid_t){ 0 }, words[0], &files, NULL, (char **)words, environ);
    posix_spawn_file_actions_destroy(&files);
    close(ends[1]);
    FILE *answer = fdopen(ends[0], "r");
    bool ready = answer && fgets(number, sizeof number, answer);
    if (answer)
        fclose(answer);
    if (failure == ENOENT)
        pl_fail(err, "--display virtual needs the program Xvfb; install the package xvfb");
    else if (!ready)
        pl_fail(err, "Xvfb did not start");
    return ready ? (int)strtol(number, NULL, 10) : -1;
}

/* A window without a background keeps the pixels of one that closes above it. So the last picture
 * of a program that has crashed can still be taken. */
static void add_backdrop(desktop *d)
{
    xcb_window_t backdrop = xcb_generate_id(d->x);
    xcb_create_window(d->x, XCB_COPY_FROM_PARENT, backdrop, d->screen->root, 0, 0,
                      d->screen->width_in_pixels, d->screen->height_in_pixels, 0,
                      XCB_WINDOW_CLASS_INPUT_OUTPUT, XCB_COPY_FROM_PARENT, XCB_CW_OVERRIDE_REDIRECT,
                      &(uint32_t){ true });
    xcb_map_window(d->x, backdrop);
    xcb_change_keyboard_control(d->x, XCB_KB_AUTO_REPEAT_MODE,
                                &(uint32_t){ XCB_AUTO_REPEAT_MODE_OFF });
    x11_sync(d);
}

desktop *desktop_open_virtual(int width, int height, const char *folder, pl_strings *environment,
                              pl_error *err)
{
    PL_AUTO char *authority = pl_format("%s/Xauthority", folder);
    int number = write_cookie(authority, err) ? start_server(width, height, authority, err) : -1;
    char name[16];
    snprintf(name, sizeof name, ":%d", number);
    PL_PUSH(*environment, pl_format("DISPLAY=%s", name));
    PL_PUSH(*environment, pl_format("XAUTHORITY=%s", authority));
    /* Or a program would prefer the user's own desktop. */
    pl_strings_add(environment, "WAYLAND_DISPLAY=");
    pl_strings_add(environment, "XDG_SESSION_TYPE=x11");
    setenv("DISPLAY", name, true);
    setenv("XAUTHORITY", authority, true);
    desktop *d = number < 0 ? NULL : desktop_open(err);
    if (d) {
        d->is_virtual = true;
        add_backdrop(d);
    }
    return d;
}
