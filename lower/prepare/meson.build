sources += files('copies.c', 'cuts.c', 'order.c', 'prepare.c')
