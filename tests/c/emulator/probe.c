#include "probe.h"

#include <regex.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

CUDA_HOST_KERNEL(probe, THREADS, probe_args, args->body(args))

cudaError_t launch_probe(probe_args args, dim3 grid, unsigned threads, size_t shared_bytes,
                         cudaStream_t stream) {
    void *parameters[] = {&args};
    return cudaLaunchKernel((const void *)probe, grid, (dim3){threads, 1, 1}, parameters,
                            shared_bytes, stream);
}

const unsigned *run_probe(probe_args args) {
    static unsigned copy[WORDS];
    const dim3 grid = {args.blocks ? args.blocks : 1, 1, 1};
    ck_assert_int_eq(cudaMalloc((void **)&args.global, WORDS_BYTES), cudaSuccess);
    ck_assert_int_eq(cudaMemset(args.global, 0, WORDS_BYTES), cudaSuccess);
    ck_assert_int_eq(launch_probe(args, grid, THREADS, WORDS_BYTES, NULL), cudaSuccess);
    ck_assert_int_eq(cudaMemcpy(copy, args.global, WORDS_BYTES, cudaMemcpyDeviceToHost),
                     cudaSuccess);
    ck_assert_int_eq(cudaFree(args.global), cudaSuccess);
    return copy;
}

static bool matches(const char *text, const char *pattern) {
    regex_t compiled;
    ck_assert_int_eq(regcomp(&compiled, pattern, REG_EXTENDED | REG_NOSUB), 0);
    const bool found = regexec(&compiled, text, 0, NULL, 0) == 0;
    regfree(&compiled);
    return found;
}

void expect_report(void (*action)(probe_args args), probe_args args, const char *pattern) {
    int ends[2], status = 0;
    ck_assert_int_eq(pipe(ends), 0);
    const pid_t child = fork();
    if (child == 0) {
        (void)signal(SIGABRT, SIG_DFL);
        dup2(ends[1], STDERR_FILENO);
        close(ends[0]);
        action(args);
        _exit(0);
    }
    close(ends[1]);
    FILE *errors = fdopen(ends[0], "r");
    char line[512] = "";
    while (fgets(line, sizeof line, errors) && !strstr(line, "CUDA emulator: ")) continue;
    (void)fclose(errors);
    ck_assert_int_eq(waitpid(child, &status, 0), child);
    EXPECT(status != 0 && matches(line, pattern), "expected \"%s\", but the child said: %s",
           pattern, line);
}

static void run_and_discard(probe_args args) {
    (void)run_probe(args);
}

void expect_probe_report(probe_args args, const char *pattern) {
    expect_report(run_and_discard, args, pattern);
}
