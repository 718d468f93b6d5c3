/* planted BEHAVIOUR...: for each line of input, runs one cycle of each behaviour and says "done".
 * The line is the level's name. $PLANTED_SEED changes what is random. */
#include "tests/targets/stacks/planted.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

void require(int condition, const char *what)
{
    if (!condition) {
        perror(what);
        exit(1);
    }
}

void *use(void *block, size_t size)
{
    require(block != NULL, "allocate");
    memset(block, 1, size);
    __asm__ volatile("" : : "r"(block) : "memory");
    return block;
}

unsigned random_below(unsigned bound)
{
    return (unsigned)lrand48() % bound;
}

void *map_pages(size_t size, int flags, int fd)
{
    void *pages = mmap(NULL, size, PROT_READ | PROT_WRITE, flags, fd, 0);
    require(pages != MAP_FAILED, "mmap");
    return pages;
}

static const behaviour *find(const char *name)
{
    const behaviour *tables[] = { leaks, hidden, masked, bounded };
    for (size_t i = 0; i < sizeof tables / sizeof *tables; i++)
        for (const behaviour *b = tables[i]; b->name; b++)
            if (!strcmp(b->name, name))
                return b;
    fprintf(stderr, "no behaviour is named %s\n", name);
    exit(2);
}

int main(int argc, char **argv)
{
    const char *seed = getenv("PLANTED_SEED");
    srand48(seed ? strtol(seed, NULL, 10) : 1);
    setvbuf(stdout, NULL, _IOLBF, 0);
    puts("ready");
    char line[256];
    for (int number = 1; fgets(line, sizeof line, stdin); number++) {
        line[strcspn(line, "\n")] = '\0';
        for (int i = 1; i < argc; i++)
            find(argv[i])->cycle(number, line);
        puts("done");
    }
    return 0;
}
