/* Fibers. They start through <ucontext.h>, and switch with __builtin_longjmp, which makes no system
 * call. ASan is told of each switch. */
#include <sys/mman.h>
#include <ucontext.h>

#include "emulator.h"

#define GUARD_BYTES ((size_t)64 * 1024)

/* NULL without ASan. */
__attribute__((weak)) void __sanitizer_start_switch_fiber(void **fake_stack, const void *bottom,
                                                          size_t bytes);
__attribute__((weak)) void __sanitizer_finish_switch_fiber(void *fake_stack, const void **bottom,
                                                           size_t *bytes);

struct cuda_host_fiber {
    void *jump[5];
    void (*entry)(void); /* until it has started */
    const void *stack;
    size_t stack_bytes;
    void *fake_stack;
};

uintptr_t cuda_host_stack;

static cuda_host_fiber host, *source, *target = &host;

/* If this were inlined, clang would use the `source` and `target` of the switch that left. */
__attribute__((noinline)) static void arrive(void) {
    if (__sanitizer_finish_switch_fiber)
        __sanitizer_finish_switch_fiber(target->fake_stack, &source->stack, &source->stack_bytes);
}

static void begin(void) {
    void (*const entry)(void) = target->entry;
    target->entry = NULL;
    arrive();
    entry();
}

/* __builtin_longjmp may not be in the function that calls __builtin_setjmp. */
__attribute__((noinline)) static void jump_to_target(void) {
    static ucontext_t context;
    if (!target->entry) __builtin_longjmp(target->jump, 1);
    getcontext(&context);
    context.uc_stack = (stack_t){.ss_sp = (void *)target->stack, .ss_size = target->stack_bytes};
    makecontext(&context, begin, 0);
    setcontext(&context);
}

void cuda_host_fiber_switch(cuda_host_fiber *fiber) {
    source = target;
    target = fiber ? fiber : &host;
    cuda_host_stack = fiber ? (uintptr_t)fiber->stack : 0;
    if (!__builtin_setjmp(source->jump)) {
        if (__sanitizer_start_switch_fiber)
            __sanitizer_start_switch_fiber(&source->fake_stack, target->stack, target->stack_bytes);
        jump_to_target(); /* not a tail call, since this frame must stay */
    }
    arrive();
}

cuda_host_fiber *cuda_host_fiber_create(void (*entry)(void)) {
    static size_t stagger; /* or the tops of all stacks would compete for the same cache sets */
    stagger = (stagger + 320) % 4096;
    char *guard = mmap(NULL, GUARD_BYTES + CUDA_HOST_STACK_BYTES, PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (guard == MAP_FAILED || mprotect(guard, GUARD_BYTES, PROT_NONE) != 0)
        cuda_host_fault("cannot map a thread's stack");
    cuda_host_fiber *fiber = cuda_host_allocate(sizeof *fiber);
    *fiber = (cuda_host_fiber){.entry = entry,
                               .stack = guard + GUARD_BYTES,
                               .stack_bytes = CUDA_HOST_STACK_BYTES - stagger};
    return fiber;
}
