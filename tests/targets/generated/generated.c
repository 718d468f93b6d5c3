/* generated CYCLES TICK_MS SEED PART...
 *
 * A part is HABIT,BYTES,SHARE or LEAK,AMOUNT,FROM,PACE,EVERY,ROUTE,CALLERS,ONE_SITE. The leak loses
 * AMOUNT in all, from that share of the run on: in every EVERY-th cycle (PACE is `regular`), in one
 * of EVERY at random (`random`), or on one level (`level`).
 *
 * With a tick of 0 it takes a step for each line that it reads, which gives the level's number, and
 * answers "done". Its gauge `lost` is what it has lost so far. */
#include "plateau.h"

#include "tests/targets/generated/generated.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { LEVELS = 3, MOST_PARTS = 16 };

long planned, cycle, level;
static size_t lost;

typedef struct {
    const habit *habit;
    const leak *leak;
    double amount, share, owed;
    char pace[16];
    long every;
} part;

long below(long limit)
{
    return lrand48() % limit;
}

static const habit *habit_named(const habit *table, const char *name)
{
    while (table->name && strcmp(table->name, name) != 0)
        table++;
    return table->name ? table : NULL;
}

static bool parse(char *text, part *p)
{
    const char *fields[8] = { "", "0", "0", "", "1", "", "1", "0" };
    for (size_t i = 0; i < 8 && text; i++)
        fields[i] = strsep(&text, ",");
    *p = (part){ .amount = atof(fields[1]), .share = atof(fields[2]), .every = atol(fields[4]) };
    snprintf(p->pace, sizeof p->pace, "%s", fields[3]);
    const habit *own = habit_named(habits, fields[0]);
    p->habit = own ? own : habit_named(hand_overs, fields[0]);
    for (const leak *l = leaks; l->name; l++)
        if (!strcmp(l->name, fields[0]))
            p->leak = l;
    return p->habit || (p->leak && route_choose(fields[5], atol(fields[6]), atol(fields[7])));
}

static void run_leak(part *p)
{
    long first = (long)(p->share * (double)planned), every = *p->pace == 'l' ? LEVELS : p->every;
    bool strikes = !strcmp(p->pace, "random")  ? !below(every)
                   : !strcmp(p->pace, "level") ? level == 1
                                               : (cycle - first) % every == every - 1;
    if (cycle < first || !strikes)
        return;
    p->owed += p->amount * (double)every / (double)(planned - first);
    size_t amount = (size_t)p->owed / route_granule() * route_granule();
    if (amount)
        p->leak->lose(amount);
    p->owed -= (double)amount;
    lost += amount;
}

int main(int argc, char **argv)
{
    part parts[MOST_PARTS];
    int count = argc - 4;
    if (count < 0 || count > MOST_PARTS)
        return 2;
    planned = atol(argv[1]);
    long tick_ms = atol(argv[2]);
    srand48(atol(argv[3]));
    for (int i = 0; i < count; i++)
        if (!parse(argv[4 + i], &parts[i]))
            return 2;
    setvbuf(stdout, NULL, _IOLBF, 0);
    puts("ready");
    for (char line[32]; tick_ms || fgets(line, sizeof line, stdin); cycle++) {
        level = tick_ms ? cycle % LEVELS : atol(line);
        for (part *p = parts; p < parts + count; p++)
            if (p->habit)
                p->habit->step((size_t)p->amount, p->share);
        /* The leak draws from a sequence of its own, so that it changes no habit's. */
        unsigned short of_habits[3], of_leak[3] = { cycle * 31421, cycle, atol(argv[3]) };
        memcpy(of_habits, seed48(of_leak), sizeof of_habits);
        lrand48();
        for (part *p = parts; p < parts + count; p++)
            if (p->leak)
                run_leak(p);
        seed48(of_habits);
        plateau_gauge("lost", lost);
        puts("done");
        if (tick_ms)
            usleep(1000 * tick_ms);
    }
    return 0;
}
