#include "subject.h"

#include <dirent.h>
#include <omp.h>
#include <stdlib.h>

#define MAX_LISTED 4096

static void call_on(const subject *s, int threads) {
    EXPECT_OK(ff_context_set_threads(target.ctx, threads));
    EXPECT_OK(s->call(target.ctx, s));
}

void expect_same_bits_on_any_threads(const subject *s) {
    static const int threads[] = {3, 16, 2, 7};
    const double *before[MAX_ARGUMENTS] = {0}, *expected[MAX_ARGUMENTS] = {0};
    EXPECT_OK(ff_context_set_deterministic(target.ctx, true));
    call_on(s, 1);
    for (int i = s->first_output; i < MAX_ARGUMENTS; i++) {
        if (!s->array[i]) continue;
        before[i] = copy_values(s->array[i]);
        array_load(s->array[i]);
        expected[i] = copy_values(s->array[i]);
    }
    for (int t = 0; t < (target.is_cuda ? 1 : trials(LENGTH(threads))); t++) {
        for (int i = 0; i < MAX_ARGUMENTS; i++)
            if (before[i]) array_set(s->array[i], before[i]);
        call_on(s, threads[t]);
        for (int i = 0; i < MAX_ARGUMENTS; i++)
            if (expected[i]) expect_bits(s->array[i], expected[i]);
    }
}

/* Returns the ids of the process's threads, ending in 0. */
static const long *list_threads(void) {
    long *ids = scratch(MAX_LISTED, sizeof *ids);
    DIR *folder = opendir("/proc/self/task");
    EXPECT(folder, "cannot list the threads");
    int count = 0;
    for (const struct dirent *entry; count < MAX_LISTED && (entry = readdir(folder));)
        if (entry->d_name[0] != '.') ids[count++] = strtol(entry->d_name, NULL, 10);
    closedir(folder);
    return ids;
}

static int count_new_threads(const long *earlier) {
    int count = 0;
    for (const long *id = list_threads(); *id; id++) {
        const long *match = earlier;
        while (*match && *match != *id) match++;
        count += !*match;
    }
    return count;
}

void expect_this_many_threads_are_used(const subject *s, int many) {
    if (getenv("TSAN_OPTIONS")) { /* after the pause, the sanitizer would miss OpenMP's barriers */
        call_on(s, many);
        return;
    }
    (void)omp_pause_resource_all(omp_pause_hard); /* ends OpenMP's idle threads */
    const long *earlier = list_threads();
    for (int threads = 1; threads <= many; threads += many - 1) {
        call_on(s, threads);
        ck_assert_int_eq(count_new_threads(earlier), threads - 1);
    }
}

void expect_threads_are_used(const subject *s) {
    expect_this_many_threads_are_used(s, 3);
}
