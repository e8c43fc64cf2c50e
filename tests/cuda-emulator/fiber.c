/* Fibers. They start through <ucontext.h>, and switch with __builtin_longjmp, which makes no system
 * call. ASan is told of each switch, and does not instrument the code that makes it. */
#include <sys/mman.h>
#include <ucontext.h>

#include "emulator.h"

#define STACK_BYTES ((size_t)256 * 1024)
#define GUARD_BYTES ((size_t)64 * 1024)
#define UNCHECKED __attribute__((noinline, no_sanitize("address", "undefined")))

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

static cuda_host_fiber caller, *source, *target;

UNCHECKED static void arrive(void) {
    if (__sanitizer_finish_switch_fiber)
        __sanitizer_finish_switch_fiber(target->fake_stack, &source->stack, &source->stack_bytes);
}

UNCHECKED static void begin(void) {
    void (*const entry)(void) = target->entry;
    target->entry = NULL;
    arrive();
    entry();
}

UNCHECKED static void jump_to_target(void) {
    static ucontext_t context;
    if (!target->entry) __builtin_longjmp(target->jump, 1);
    getcontext(&context);
    context.uc_stack = (stack_t){.ss_sp = (void *)target->stack, .ss_size = target->stack_bytes};
    makecontext(&context, begin, 0);
    setcontext(&context);
}

UNCHECKED static void transfer(cuda_host_fiber *from, cuda_host_fiber *to) {
    source = from;
    target = to;
    if (__builtin_setjmp(from->jump)) {
        arrive();
        return;
    }
    if (__sanitizer_start_switch_fiber)
        __sanitizer_start_switch_fiber(&source->fake_stack, target->stack, target->stack_bytes);
    jump_to_target();
}

cuda_host_fiber *cuda_host_fiber_create(void (*entry)(void)) {
    char *guard = mmap(NULL, GUARD_BYTES + STACK_BYTES, PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (guard == MAP_FAILED || mprotect(guard, GUARD_BYTES, PROT_NONE) != 0)
        cuda_host_fault("cannot map a thread's stack");
    cuda_host_fiber *fiber = cuda_host_allocate(sizeof *fiber);
    *fiber =
        (cuda_host_fiber){.entry = entry, .stack = guard + GUARD_BYTES, .stack_bytes = STACK_BYTES};
    return fiber;
}

void cuda_host_fiber_resume(cuda_host_fiber *fiber) {
    transfer(&caller, fiber);
}

void cuda_host_fiber_suspend(cuda_host_fiber *self) {
    transfer(self, &caller);
}
