/* A synthetic head phantom, with T1-weighted contrast. */
#ifndef DEMO_PHANTOM_H
#define DEMO_PHANTOM_H

void write_phantom(const char *path);

#endif
