/* Random numbers that depend only on a test's name and on FF_TEST_SEED in the environment. */
#ifndef TESTS_RANDOM_H
#define TESTS_RANDOM_H

#include <stdbool.h>

void seed_random(const char *name);

/* Both ends are included. */
int random_int(int low, int high);
double random_real(double low, double high);
bool one_in(int count);

/* float32 or float64. */
int random_bits(void);

#define RANDOM_ITEM(list) (list)[random_int(0, (int)(sizeof(list) / sizeof *(list)) - 1)]

#endif
