/* Uses a third of a second of CPU time, mostly in an inlined function. */
#include <time.h>

static volatile double sink;

static inline __attribute__((always_inline)) void inner(void)
{
    for (int i = 0; i < 100000; i++)
        sink = sink * 0.5 + 1;
}

static __attribute__((noinline)) void work(void)
{
    inner();
}

int main(void)
{
    while (clock() < CLOCKS_PER_SEC / 3)
        work();
    return 0;
}
