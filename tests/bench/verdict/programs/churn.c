/* For each line of input, four threads replace random blocks of a shared table, so that blocks are
 * freed into other arenas than they came from. Arguments: blocks replaced by each thread, slots in
 * the table, bytes lost with each line. */
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define THREADS 4

static void *_Atomic *table;
static void *volatile lost;
static long replaced, slots;

static void *touched(size_t size)
{
    void *block = malloc(size);
    return block ? memset(block, 1, size) : NULL;
}

static void *churn(void *unused)
{
    for (long i = 0; i < replaced; i++) {
        size_t size = 16 + random() % (32 << random() % 11);
        free(atomic_exchange(&table[random() % slots], touched(size)));
    }
    return unused;
}

int main(int argc, char **argv)
{
    if (argc != 4)
        return 2;
    replaced = atol(argv[1]);
    slots = atol(argv[2]);
    table = calloc(slots, sizeof *table);
    srandom(getpid());
    for (char line[64]; table && fgets(line, sizeof line, stdin); fflush(stdout)) {
        pthread_t threads[THREADS];
        for (int i = 0; i < THREADS; i++)
            pthread_create(&threads[i], NULL, churn, NULL);
        for (int i = 0; i < THREADS; i++)
            pthread_join(threads[i], NULL);
        if (atol(argv[3]))
            lost = touched(atol(argv[3]));
        puts("done");
    }
    return 0;
}
