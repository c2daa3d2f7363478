support_sources += files('array.c', 'call.c', 'guard.c', 'mode.c', 'probe.c', 'program.c')
