sources += files(
  'accumulate.c',
  'append.c',
  'commute.c',
  'element.c',
  'extent.c',
  'facts.c',
  'function.c',
  'loops.c',
  'op.c',
  'program.c',
  'shape.c',
  'zeros.c',
)
subdir('infer')
subdir('print')
subdir('interpret')
subdir('passes')
