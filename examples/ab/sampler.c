#include "sampler.h"

#include <dlfcn.h>
#include <execinfo.h>
#include <signal.h>
#include <stdio.h>
#include <sys/time.h>

/* The first two frames are the handler and the kernel's return from it. */
enum { MOST_SAMPLES = 20000, MOST_FRAMES = 16, OWN_FRAMES = 2, PERIOD_MICROSECONDS = 4000 };

static struct {
    void *frames[MOST_FRAMES];
    int depth;
} samples[MOST_SAMPLES];
static volatile sig_atomic_t count;

static void take_sample(int number)
{
    (void)number;
    if (count < MOST_SAMPLES) {
        samples[count].depth = backtrace(samples[count].frames, MOST_FRAMES);
        count = count + 1;
    }
}

void sampler_start(void)
{
    struct timeval period = {.tv_usec = PERIOD_MICROSECONDS};
    backtrace(samples[0].frames, 1); /* its first call loads a library, which a handler must not */
    sigaction(SIGPROF, &(struct sigaction){.sa_handler = take_sample, .sa_flags = SA_RESTART},
              NULL);
    setitimer(ITIMER_PROF, &(struct itimerval){period, period}, NULL);
}

bool sampler_write(const char *path)
{
    setitimer(ITIMER_PROF, &(struct itimerval){{0, 0}, {0, 0}}, NULL);
    FILE *out = fopen(path, "w");
    if (!out) {
        perror(path);
        return false;
    }
    for (int i = 0; i < count; i++) {
        fputs("words", out);
        for (int frame = samples[i].depth - 1; frame >= OWN_FRAMES; frame--) {
            Dl_info symbol;
            if (dladdr(samples[i].frames[frame], &symbol) && symbol.dli_sname)
                fprintf(out, ";%s", symbol.dli_sname);
        }
        fputs(" 1\n", out);
    }
    return fclose(out) == 0;
}
