/* A tiny CPU profiler that writes folded stacks, so that the example needs no other tool.
 * It names only exported functions: link with -rdynamic. */
#ifndef SAMPLER_H
#define SAMPLER_H

#include <stdbool.h>

void sampler_start(void);
bool sampler_write(const char *path);

#endif
