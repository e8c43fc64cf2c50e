#include "jobs.h"

#include <pthread.h>
#include <stdlib.h>

#include "scoped.h"

static int thread_limit = 1;

static struct {
    pthread_mutex_t lock;
    pthread_cond_t queued, finished;
    struct job *first, *last;
    int workers, pending;
} pool = {PTHREAD_MUTEX_INITIALIZER, PTHREAD_COND_INITIALIZER, PTHREAD_COND_INITIALIZER,
          .first = NULL};

void jobs_set_threads(int threads) {
    thread_limit = threads;
}

int jobs_threads(void) {
    return thread_limit;
}

static void enqueue(struct job *job) {
    job->next = NULL;
    *(pool.first ? &pool.last->next : &pool.first) = job;
    pool.last = job;
    pthread_cond_signal(&pool.queued);
}

static void finish(struct job *job) {
    job->is_pending = false;
    if (job->is_detached) free(job);
    pool.pending--;
    pthread_cond_broadcast(&pool.finished);
}

static _Noreturn void *work(__attribute__((unused)) void *nothing) {
    pthread_mutex_lock(&pool.lock);
    for (;;) {
        while (!pool.first) pthread_cond_wait(&pool.queued, &pool.lock);
        struct job *job = pool.first;
        pool.first = job->next;
        pthread_mutex_unlock(&pool.lock);
        const bool again = job->step(job->argument);
        pthread_mutex_lock(&pool.lock);
        if (again)
            enqueue(job);
        else
            finish(job);
    }
}

/* Threads are created as they are needed. If there are none, the caller does the job. */
static void submit(struct job *job) {
    pthread_mutex_lock(&pool.lock);
    pthread_t thread;
    if (thread_limit > 1 && pool.workers < thread_limit && pool.workers <= pool.pending &&
        pthread_create(&thread, NULL, work, NULL) == 0)
        pool.workers++;
    const bool has_workers = job->is_pending = pool.workers > 0;
    if (has_workers) {
        pool.pending++;
        enqueue(job);
    }
    pthread_mutex_unlock(&pool.lock);
    if (has_workers) return;
    while (job->step(job->argument)) {
    }
    if (job->is_detached) free(job);
}

void job_start(struct job *job, job_step *step, void *argument) {
    *job = (struct job){.step = step, .argument = argument};
    submit(job);
}

void job_wait(const struct job *job) {
    pthread_mutex_lock(&pool.lock);
    while (job->is_pending) pthread_cond_wait(&pool.finished, &pool.lock);
    pthread_mutex_unlock(&pool.lock);
}

void job_detach(job_step *step, void *argument) {
    struct job *job = allocate_bytes(sizeof *job);
    *job = (struct job){.step = step, .argument = argument, .is_detached = true};
    submit(job);
}

void jobs_wait_all(void) {
    pthread_mutex_lock(&pool.lock);
    while (pool.pending > 0) pthread_cond_wait(&pool.finished, &pool.lock);
    pthread_mutex_unlock(&pool.lock);
}
