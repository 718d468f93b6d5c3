/* Descriptors and shared memory. */
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/mman.h>
#include <sys/shm.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tests/targets/probe/stage.h"

#define FILE_NAME "/dev/null"
#define SHARED_BYTES 65536

static int made;

static int checked(int fd)
{
    CHECK(fd >= 0);
    return fd;
}

ACT(lose_file)
{
    checked(open(FILE_NAME, O_RDONLY));
}

ACT(lose_link)
{
    checked(open("/dev/fd/../root/dev/null", O_RDONLY));
}

ACT(lose_stream)
{
    stage_keep(fopen(FILE_NAME, "r"));
}

ACT(lose_save)
{
    char name[32];
    snprintf(name, sizeof name, "save%d.dat", made++);
    checked(open(name, O_WRONLY | O_CREAT, 0600));
}

ACT(lose_socket)
{
    checked(socket(AF_INET, SOCK_DGRAM, 0));
}

ACT(lose_pipe_end)
{
    int ends[2];
    CHECK(pipe(ends) == 0 && close(ends[1]) == 0);
}

/* One list of libc's holds both. */
ACT(lose_two_streams)
{
    act_lose_stream(0);
    CHECK(tmpfile());
}

ACT(lose_eventfd)
{
    checked(eventfd(0, 0));
}

ACT(lose_memfd)
{
    checked(syscall(SYS_memfd_create, "frame", 0));
}

ACT(lose_epoll_copy)
{
    int fd = checked(epoll_create1(0));
    checked(fcntl(fd, F_DUPFD, 0));
    close(fd);
}

/* By recvmsg or, if the number is 1, recvmmsg. */
ACT(lose_received)
{
    int ends[2], fd = checked(open(FILE_NAME, O_RDONLY));
    CHECK(socketpair(AF_UNIX, SOCK_DGRAM, 0, ends) == 0);
    _Alignas(struct cmsghdr) char control[CMSG_SPACE(sizeof fd)] = { 0 };
    struct msghdr message = { .msg_control = control, .msg_controllen = sizeof control };
    *CMSG_FIRSTHDR(&message) = (struct cmsghdr){ CMSG_LEN(sizeof fd), SOL_SOCKET, SCM_RIGHTS };
    memcpy(CMSG_DATA(CMSG_FIRSTHDR(&message)), &fd, sizeof fd);
    CHECK(sendmsg(ends[0], &message, 0) == 0);
    CHECK(number ? recvmmsg(ends[1], &(struct mmsghdr){ message, 0 }, 1, 0, NULL) == 1
                 : recvmsg(ends[1], &message, 0) == 0);
    CHECK(close(ends[0]) == 0 && close(ends[1]) == 0 && close(fd) == 0);
}

/* By the system call itself, which the probe does not count. */
ACT(lose_unseen)
{
    int fd = checked(open(FILE_NAME, O_RDONLY));
    checked(syscall(SYS_dup, fd));
    CHECK(close(fd) == 0);
}

/* Each takes a higher number than the last, so that one whose closing is missed stays counted. */
ACT(close_in_every_way)
{
    int base = 100 + 8 * made++, fd = checked(open(FILE_NAME, O_RDONLY));
    for (int i = 0; i < 6; i++)
        checked(dup2(fd, base + i));
    int folder = checked(open("/", O_RDONLY));
    checked(dup2(folder, base + 1));
    errno = EDOM;
    CHECK(close(fd) == 0 && close(folder) == 0 && errno == EDOM);
    CHECK(fclose(fdopen(base, "r")) == 0 && closedir(fdopendir(base + 1)) == 0);
    CHECK(syscall(SYS_close, base + 2) == 0 && close_range(base + 3, base + 4, 0) == 0);
    closefrom(base + 5);
    CHECK(close(base) != 0 && errno == EBADF);
}

ACT(close_all_in_vfork)
{
    pid_t child = vfork(); // NOLINT(clang-analyzer-security.insecureAPI.vfork)
    if (!child)
        _exit(close_range(3, ~0u, 0)); // NOLINT(clang-analyzer-unix.Vfork)
    CHECK(waitpid(child, NULL, 0) == child);
}

/* In the folder that SHARED_FOLDER names. It is renamed, and then removed unless `number` is 0. */
ACT(make_shared_file)
{
    static const char frame[SHARED_BYTES];
    char draft[128], name[128];
    snprintf(draft, sizeof draft, "%s/draft", getenv("SHARED_FOLDER"));
    snprintf(name, sizeof name, "%s/frame%d", getenv("SHARED_FOLDER"), made++);
    int fd = checked(open(draft, O_WRONLY | O_CREAT, 0600));
    CHECK(write(fd, frame, sizeof frame) == sizeof frame && close(fd) == 0);
    CHECK(rename(draft, name) == 0 && (!number || unlink(name) == 0));
}

/* It is marked for removal, so it goes with the actor, and is never touched. */
ACT(lose_segment)
{
    int id = checked(shmget(IPC_PRIVATE, SHARED_BYTES, 0600));
    CHECK(shmat(id, NULL, 0) != MAP_FAILED && shmctl(id, IPC_RMID, NULL) == 0);
}
