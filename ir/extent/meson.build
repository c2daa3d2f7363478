sources += files('algebra.c', 'facts.c', 'list.c', 'print.c', 'table.c')
