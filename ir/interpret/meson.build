sources += files(
  'array.c',
  'batch.c',
  'fold.c',
  'frame.c',
  'matrix.c',
  'movement.c',
  'scalar.c',
  'spectral.c',
  'wider.c',
)
