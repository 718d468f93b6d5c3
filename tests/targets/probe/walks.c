/* Call stacks of unusual shapes. Each leaks a block of a size that tells the test which it was. */
#include <alloca.h>
#include <signal.h>
#include <stdint.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <ucontext.h>
#include <unistd.h>

#include "tests/targets/probe/stage.h"

NOT_INLINED void leaf(size_t size)
{
    stage_keep(malloc(size));
}

NOT_INLINED void middle(size_t size)
{
    leaf(size);
}

/* These two call `middle` at the same depth, so only an outer frame tells their stacks apart. */
NOT_INLINED void left(void)
{
    middle(1001);
}

NOT_INLINED void right(void)
{
    middle(1002);
}

NOT_INLINED void with_alloca(size_t size)
{
    stage_keep(alloca(size));
    leaf(1003);
}

NOT_INLINED void realigned(size_t size)
{
    _Alignas(256) char wide[256];
    stage_keep(wide);
    stage_keep(alloca(size));
    leaf(1004);
}

NOT_INLINED void with_large_frame(void)
{
    char large[600000];
    stage_keep(large);
    leaf(1005);
}

NOT_INLINED void recursive(int depth)
{
    if (depth)
        recursive(depth - 1);
    else
        leaf(1006);
}

int comparing(const void *a, const void *b)
{
    leaf(1007);
    return *(const int *)a - *(const int *)b;
}

void handler(int signal_number)
{
    (void)signal_number;
    leaf(1008);
}

void coroutine(void)
{
    leaf(1009);
}

ACT(walk)
{
    static char signal_stack[1 << 16], coroutine_stack[1 << 16];
    sigaltstack(&(stack_t){ .ss_sp = signal_stack, .ss_size = sizeof signal_stack }, NULL);
    sigaction(SIGUSR2, &(struct sigaction){ .sa_handler = handler, .sa_flags = SA_ONSTACK }, NULL);
    for (volatile long i = 0; i < number; i++) {
        left();
        right();
        with_alloca(16 + 48 * i);
        realigned(16 + 48 * i);
        with_large_frame();
        recursive(100);
        qsort((int[]){ 2, 1 }, 2, sizeof(int), comparing);
        raise(SIGUSR2);

        ucontext_t here, there;
        getcontext(&there);
        there.uc_stack = (stack_t){ .ss_sp = coroutine_stack, .ss_size = sizeof coroutine_stack };
        there.uc_link = &here;
        makecontext(&there, coroutine, 0);
        swapcontext(&here, &there);
    }
}

/* Two to the power of the depth different stacks. */
NOT_INLINED void branch(long depth)
{
    if (!depth)
        return leaf(1);
    branch(depth - 1);
    branch(depth - 1);
}

ACT(branch)
{
    branch(number);
}

#ifdef __x86_64__
/* Calls a function on another stack. Its unwind table, like that of many a hand-written switch,
 * knows nothing of the move, and so places its caller past the top of that stack. */
void call_on_stack(void (*function)(void), char *top);
__asm__(".pushsection .text\n"
        "call_on_stack: .cfi_startproc\n"
        "    push %rbx\n .cfi_adjust_cfa_offset 8\n"
        "    mov %rsp, %rbx\n mov %rsi, %rsp\n call *%rdi\n mov %rbx, %rsp\n"
        "    pop %rbx\n .cfi_adjust_cfa_offset -8\n"
        "    ret\n .cfi_endproc\n.popsection");

ACT(lose_the_page_above_a_stack)
{
    size_t size = 1 << 16;
    char *stack = mmap(NULL, 2 * size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    CHECK(stack != MAP_FAILED);
    call_on_stack(coroutine, stack + size);
    CHECK(mprotect(stack + size, size, PROT_NONE) == 0);
    call_on_stack(coroutine, stack + size);
}
#endif
