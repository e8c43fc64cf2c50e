/* A pool of threads that read, compress and write files while the main thread computes. Jobs begin
 * in the order in which they are started, so one may wait for an earlier one. A job may call
 * fail(). */
#ifndef COMMAND_JOBS_H
#define COMMAND_JOBS_H

#include <stdbool.h>

/* Returns true to be called again, after the jobs that are queued by then. */
typedef bool job_step(void *argument);

/* Zero is a job that has finished. */
struct job {
    job_step *step;
    void *argument;
    struct job *next;
    bool is_pending, is_detached;
};

/* With 1, which is the default, there is no pool, and a job runs in the call that starts it. */
void jobs_set_threads(int threads);
int jobs_threads(void);

void job_start(struct job *job, job_step *step, void *argument);
void job_wait(const struct job *job);

/* Starts a job that only jobs_wait_all() waits for. */
void job_detach(job_step *step, void *argument);
void jobs_wait_all(void);

#endif
