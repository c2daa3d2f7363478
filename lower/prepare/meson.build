sources += files(
  'attention.c',
  'copies.c',
  'cuts.c',
  'dots.c',
  'matrices.c',
  'order.c',
  'prepare.c',
  'record.c',
  'scatters.c',
  'shapes.c',
  'sorts.c',
  'strided.c',
)
