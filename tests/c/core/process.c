/* Calls from several threads at once, and from a child of fork(). */
#include <pthread.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

#include "support/array.h"

enum { SIDE = 256, CALLERS = 4 };

/* Check's assertions work only on the main thread of the main process, so this records results
 * instead. */
typedef struct {
    ff_context *ctx;
    int number;
    float image[SIDE * SIDE], result[SIDE * SIDE];
    bool succeeded, kept_its_message;
} caller;

static void *prefilter_push_and_fail(void *state) {
    caller *c = state;
    int64_t image_shape[] = {SIDE, SIDE, 1}, affine_shape[] = {2, 3};
    double matrix[] = {0.9, 0.1, -3, -0.1, 0.9, 7};
    char message[32];
    (void)snprintf(message, sizeof message, "threads is %d,", -1 - c->number);
    (void)ff_context_set_threads(target.ctx, -1 - c->number);

    for (int i = 0; i < SIDE * SIDE; i++) c->image[i] = (float)(i % 97);
    const DLTensor image = ff_tensor_make(c->image, ff_float32(), 3, image_shape);
    const DLTensor result = ff_tensor_make(c->result, ff_float32(), 3, image_shape);
    const DLTensor affine = ff_tensor_make(matrix, ff_float64(), 2, affine_shape);
    const ff_prefilter prefilter = ff_prefilter_make(2, 3, FF_BOUND_DCT2);
    const ff_sampling cubic = ff_sampling_make(3, FF_BOUND_DCT2);
    const ff_coords at = ff_coords_affine(&affine);
    c->succeeded = ff_spline_coeff(c->ctx, &image, &image, &prefilter) == FF_OK &&
                   ff_push(c->ctx, &result, &image, &at, &cubic) == FF_OK;
    c->kept_its_message = strstr(ff_last_error(), message);
    return NULL;
}

static caller *start_caller(int number) {
    caller *c = scratch(1, sizeof *c);
    c->number = number;
    EXPECT_OK(ff_context_create(&c->ctx));
    EXPECT_OK(ff_context_set_threads(c->ctx, 3));
    EXPECT_OK(ff_context_set_deterministic(c->ctx, true));
    return c;
}

static bool has_same_result(const caller *c, const caller *expected) {
    bool same = c->succeeded && c->kept_its_message;
    for (int i = 0; i < SIDE * SIDE; i++) same &= c->result[i] == expected->result[i];
    return same;
}

static const caller *run_alone(void) {
    caller *c = start_caller(CALLERS);
    prefilter_push_and_fail(c);
    ff_context_destroy(c->ctx);
    ck_assert(c->succeeded);
    return c;
}

TEST(threads_can_call_at_once_and_keep_their_own_messages) {
    const caller *expected = run_alone();
    caller *callers[CALLERS];
    pthread_t threads[CALLERS];
    for (int i = 0; i < CALLERS; i++) callers[i] = start_caller(i);
    for (int i = 0; i < CALLERS; i++)
        ck_assert_int_eq(pthread_create(&threads[i], NULL, prefilter_push_and_fail, callers[i]), 0);
    for (int i = 0; i < CALLERS; i++) {
        ck_assert_int_eq(pthread_join(threads[i], NULL), 0);
        ff_context_destroy(callers[i]->ctx);
    }
    for (int i = 0; i < CALLERS; i++) ck_assert(has_same_result(callers[i], expected));
    ck_assert_ptr_nonnull(strstr(ff_last_error(), "threads is -5,"));
}

TEST(a_child_of_fork_works_after_its_parent_used_threads) {
    const caller *expected = run_alone();
    caller *c = start_caller(0);
    const pid_t child = fork();
    if (child == 0) {
        alarm(60); /* ends a hang */
        prefilter_push_and_fail(c);
        _exit(has_same_result(c, expected) && ff_context_get_threads(c->ctx) == 1 ? 0 : 1);
    }
    int status = -1;
    ck_assert_int_eq(waitpid(child, &status, 0), child);
    ck_assert_int_eq(status, 0);
    ck_assert_int_eq(ff_context_get_threads(c->ctx), 3);
    ff_context_destroy(c->ctx);
}
