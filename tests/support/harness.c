/* The test runner. Its arguments select the tests whose SUITE/NAME contains one of them. One that
 * ends in a slash selects exactly that suite. */
#include "harness.h"

#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "array.h"

#define MAX_TESTS 1024
#define HANG_SECONDS 900

typedef struct {
    char suite[32], path[128];
    const char *name;
    void (*body)(void);
    int scope;
} test;

typedef struct {
    int passed, failed, skipped;
} results;

static test tests[MAX_TESTS];
static int test_count;
static const test *running;
static const char *skip_reason;
static char latest_note[512];
static struct sigaction previous_action[NSIG];

void register_test(const char *name, const char *file, void (*body)(void), int scopes) {
    const char *suite = file + strlen("tests/c/");
    const bool is_surface = strstr(suite, "cuda/") != suite && strstr(suite, "emulator/") != suite;
    for (int scope = ONCE; scope <= (FF_CUDA ? ON_CUDA : ON_CPU); scope *= 2) {
        if (!(scopes & scope)) continue;
        if (test_count == MAX_TESTS) abort();
        test t = {.name = name, .body = body, .scope = scope};
        (void)snprintf(t.suite, sizeof t.suite, "%.*s%s", (int)strcspn(suite, "/"), suite,
                       scope == ON_CUDA && is_surface ? "-cuda" : "");
        (void)snprintf(t.path, sizeof t.path, "%s/%s", t.suite, name);
        tests[test_count++] = t;
    }
}

void note(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(latest_note, sizeof latest_note, format, arguments);
    va_end(arguments);
}

void mark_skipped(const char *reason) {
    skip_reason = reason;
}

int scaled_size(int size) {
    return target.is_emulated ? (size + 7) / 8 : size;
}

int trials(int count) {
    const char *shorter = getenv("FF_TEST_SHORTER");
    const int divisor = shorter ? (int)strtol(shorter, NULL, 10) : 1;
    EXPECT(divisor > 0, "FF_TEST_SHORTER is \"%s\", expected a whole number above 0", shorter);
    return (scaled_size(count) + divisor - 1) / divisor;
}

void expect_failure(ff_status got, ff_status status, const char *words, const char *file,
                    int line) {
    EXPECT(got == status, "%s:%d: status is %d (%s), expected %d", file, line, got,
           got == FF_OK ? "" : ff_last_error(), status);
    EXPECT(strstr(ff_last_error(), words), "%s:%d: message \"%s\" lacks \"%s\"", file, line,
           ff_last_error(), words);
}

static void report_failure(void) {
    const char *parts[] = {"FAILED ", running->path, " on ", target.name, ": ", latest_note, "\n"};
    for (int i = 0; i < LENGTH(parts); i++)
        if (write(STDOUT_FILENO, parts[i], strlen(parts[i])) < 0) return;
}

static void report_signal(int number) {
    if (running) report_failure();
    sigaction(number, &previous_action[number], NULL);
    (void)raise(number);
}

static void watch_for_crashes(void) {
    static const int fatal[] = {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGABRT};
    const struct sigaction action = {.sa_handler = report_signal};
    for (int i = 0; i < LENGTH(fatal); i++)
        sigaction(fatal[i], &action, &previous_action[fatal[i]]);
}

/* Check's handlers for these would kill the whole process group, the caller's shell included. */
static void take_signals_from_check(void) {
    const struct sigaction action = {.sa_handler = report_signal};
    sigaction(SIGALRM, &action, NULL);
    sigaction(SIGINT, &action, NULL);
    sigaction(SIGTERM, &action, NULL);
}

/* Every target sees the same random numbers. */
static void run_body(void) {
    latest_note[0] = '\0';
    seed_random(running->name);
    alarm(HANG_SECONDS);
    running->body();
    alarm(0);
    release_arrays();
}

static void run_on_instruction_sets(void) {
    const char *chosen = getenv("FF_TEST_ISAS");
    int count = 0;
    for (int i = 0; i < LENGTH(isa_names); i++) {
        if ((chosen && !strstr(chosen, isa_names[i])) || !use_cpu(isa_names[i])) continue;
        run_body();
        count++;
    }
    EXPECT(count > 0, "FF_TEST_ISAS is \"%s\", and none of those can run", chosen);
}

START_TEST(on_each_target) {
    take_signals_from_check();
    if (running->scope == ONCE) {
        ck_assert(use_cpu(NULL));
        run_body();
    }
    if (running->scope == ON_CPU) run_on_instruction_sets();
    for (int deterministic = 0; running->scope == ON_CUDA && deterministic < 2; deterministic++) {
        use_cuda(deterministic);
        run_body();
    }
}
END_TEST

static bool passes(const test *t) {
    TCase *tcase = tcase_create(t->name);
    tcase_add_test(tcase, on_each_target);
    Suite *suite = suite_create(t->suite);
    suite_add_tcase(suite, tcase);
    SRunner *runner = srunner_create(suite);
    srunner_set_fork_status(runner, CK_NOFORK);
    running = t;
    srunner_run(runner, t->suite, t->name, CK_SILENT);
    const bool passed = srunner_ntests_run(runner) == 1 && srunner_ntests_failed(runner) == 0;
    if (!passed) {
        report_failure();
        TestResult **failures = srunner_failures(runner);
        printf("    %s:%d: %s\n", tr_lfile(*failures), tr_lno(*failures), tr_msg(*failures));
        free(failures);
        release_arrays();
    }
    running = NULL;
    srunner_free(runner);
    return passed;
}

static bool is_chosen(const test *t, char **words) {
    bool chosen = !*words;
    for (; *words; words++) {
        const char *found = strstr(t->path, *words), *slash = strchr(*words, '/');
        chosen |= slash && !slash[1] ? found == t->path : found != NULL;
    }
    return chosen;
}

static int by_suite_then_name(const void *a, const void *b) {
    const test *first = a, *second = b;
    const int order = strcmp(first->suite, second->suite);
    return order ? order : strcmp(first->name, second->name);
}

static void print_results(results count) {
    printf("%d passed, %d failed, %d skipped\n", count.passed, count.failed, count.skipped);
}

static void run_suite(const test *begin, const test *end, char **words, results *total) {
    results count = {0};
    for (const test *t = begin; t < end; t++) {
        if (!is_chosen(t, words)) continue;
        skip_reason = NULL;
        if (t->scope == ON_CUDA && !has_cuda_device()) {
            count.skipped++;
        } else if (!passes(t)) {
            count.failed++;
        } else if (skip_reason) {
            printf("SKIPPED %s: %s\n", t->path, skip_reason);
            count.skipped++;
        } else {
            count.passed++;
        }
    }
    if (count.passed + count.failed + count.skipped == 0) return;
    printf("suite %s: ", begin->suite);
    print_results(count);
    total->passed += count.passed;
    total->failed += count.failed;
    total->skipped += count.skipped;
}

int main(int argc, char **argv) {
    (void)argc;
    (void)setvbuf(stdout, NULL, _IOLBF, 0);
    unsetenv("FF_ISA");
    watch_for_crashes();
    qsort(tests, test_count, sizeof *tests, by_suite_then_name);
    results total = {0};
    for (const test *begin = tests, *end = tests; begin < tests + test_count; begin = end) {
        while (end < tests + test_count && strcmp(end->suite, begin->suite) == 0) end++;
        run_suite(begin, end, argv + 1, &total);
    }
    release_target();
    print_results(total);
    return total.failed > 0 || total.passed + total.skipped == 0;
}
