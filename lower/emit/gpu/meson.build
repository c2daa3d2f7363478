sources += files('kernel.c', 'launch.c', 'staging.c', 'team.c')
