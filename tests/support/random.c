#include "random.h"

#include <stdint.h>
#include <stdlib.h>

static uint64_t state;

/* Steele, Lea and Flood's SplitMix64. */
static uint64_t next_word(void) {
    uint64_t z = state += 0x9e3779b97f4a7c15;
    z = (z ^ (z >> 30)) * 0xbf58476d1ce4e5b9;
    z = (z ^ (z >> 27)) * 0x94d049bb133111eb;
    return z ^ (z >> 31);
}

void seed_random(const char *name) {
    const char *seed = getenv("FF_TEST_SEED");
    state = seed ? strtoull(seed, NULL, 0) : 0;
    for (; *name; name++) state = next_word() + (unsigned char)*name;
}

int random_int(int low, int high) {
    return low + (int)(next_word() % (uint64_t)(high - low + 1));
}

double random_real(double low, double high) {
    return low + (high - low) * (double)(next_word() >> 11) * 0x1p-53;
}

bool one_in(int count) {
    return random_int(1, count) == 1;
}

int random_bits(void) {
    return one_in(2) ? 32 : 64;
}
