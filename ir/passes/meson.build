sources += files('algebra.c', 'constants.c', 'control.c', 'hoist.c', 'indexing.c', 'optimize.c', 'rewrite.c')
