/* A made-up head, with the contrast of a T1-weighted scan. */
#ifndef DEMO_PHANTOM_H
#define DEMO_PHANTOM_H

void write_phantom(const char *path);

#endif
