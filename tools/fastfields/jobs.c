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

/* Called with the lock held, which it releases while the job runs. */
static void run_first(void) {
    struct job *job = pool.first;
    pool.first = job->next;
    pthread_mutex_unlock(&pool.lock);
    const bool again = job->step(job->argument);
    pthread_mutex_lock(&pool.lock);
    if (again) {
        enqueue(job);
        return;
    }
    job->is_pending = false;
    if (job->is_detached) free(job);
    pool.pending--;
    pthread_cond_broadcast(&pool.finished);
}

static _Noreturn void *work(__attribute__((unused)) void *nothing) {
    pthread_mutex_lock(&pool.lock);
    for (;;) {
        while (!pool.first) pthread_cond_wait(&pool.queued, &pool.lock);
        run_first();
    }
}

/* Threads are created as they are needed. If the system refuses them all, the caller works. */
static void submit(struct job *job) {
    pthread_mutex_lock(&pool.lock);
    job->is_pending = true;
    pool.pending++;
    enqueue(job);
    pthread_t thread;
    if (thread_limit > 1 && pool.workers < thread_limit && pool.workers < pool.pending &&
        pthread_create(&thread, NULL, work, NULL) == 0)
        pool.workers++;
    while (pool.workers == 0 && pool.first) run_first();
    pthread_mutex_unlock(&pool.lock);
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
