/* The process's helper threads, started when first needed. */
#ifndef FRIT_RUNTIME_POOL_H
#define FRIT_RUNTIME_POOL_H

#include <frit/runtime.h>

/* How many CPUs the calling thread may run on, and the process's CPU quota can keep busy. */
int rt_available_cpus(void);

/* Calls run(task, 0), and offers each other index below `count` to a helper. An offer that is not
 * taken up by the time the first call returns is withdrawn, so that call must be able to do all the
 * work. That is also what happens when the pool is busy or a thread cannot be started. */
void rt_pool_run(size_t count, frit_task_fn *run, void *task);

/* Sends idle helpers to sleep at once, because other threads are about to need their cores. */
void rt_pool_rest(void);

#endif
