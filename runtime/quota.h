/* The CPU time that control groups allow this process. */
#ifndef FRIT_RUNTIME_QUOTA_H
#define FRIT_RUNTIME_QUOTA_H

/* The tightest quota of the process's groups and of their ancestors, in CPUs and rounded up, or
 * INT_MAX if there is none. `process` is the folder that describes the process: /proc/self. */
int rt_cpu_quota(const char *process);

#endif
