#include "mapping.h"

#include <signal.h>
#include <sys/mman.h>
#include <unistd.h>

#include "jobs.h"
#include "report.h"
#include "scoped.h"

struct mapping {
    char *first_page, *data;
    size_t size; /* from the first page */
    const char *path;
    struct job prefault;
};

/* A table, so that the signal handler can find the file. An entry of size 0 is free. */
static struct mapping mappings[32];

/* The signal interrupts a thread that is reading voxels, and so holds none of fail()'s locks. */
static void on_bus_error(int number, siginfo_t *info, __attribute__((unused)) void *context) {
    for (int i = 0; i < COUNT_OF(mappings); i++)
        if ((uintptr_t)info->si_addr - (uintptr_t)mappings[i].first_page < mappings[i].size)
            fail(mappings[i].path, "truncated or unreadable: it changed while it was in use");
    (void)signal(number, SIG_DFL);
    (void)raise(number);
}

static bool touch_pages(void *argument) {
    const struct mapping *mapping = argument;
    const size_t page = (size_t)sysconf(_SC_PAGESIZE);
    for (size_t i = 0; i < mapping->size; i += page)
        (void)((volatile char *)mapping->first_page)[i];
    return false;
}

struct mapping *mapping_open(const struct input *input, int64_t offset, size_t size) {
    struct mapping *mapping = mappings;
    while (mapping->size > 0)
        if (++mapping == mappings + COUNT_OF(mappings)) return NULL;
    const int64_t before = offset % sysconf(_SC_PAGESIZE);
    size += (size_t)before;
    char *first_page =
        mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE, input->descriptor, offset - before);
    if (first_page == MAP_FAILED) return NULL;
    *mapping = (struct mapping){first_page, first_page + before, size, .path = input->path};
    const struct sigaction action = {.sa_sigaction = on_bus_error, .sa_flags = SA_SIGINFO};
    sigaction(SIGBUS, &action, NULL);
    job_start(&mapping->prefault, touch_pages, mapping);
    return mapping;
}

void *mapping_data(const struct mapping *mapping) {
    job_wait(&mapping->prefault);
    return mapping->data;
}

void mapping_close(struct mapping *mapping) {
    if (!mapping) return;
    job_wait(&mapping->prefault);
    munmap(mapping->first_page, mapping->size);
    mapping->size = 0;
}
