sources += files('buffers.c', 'estimate.c', 'machine.c', 'plan.c', 'print.c', 'report.c')
subdir('fuse')
subdir('schedule')
subdir('emit')
