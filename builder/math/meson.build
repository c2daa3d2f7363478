sources += files(
  'bits.c',
  'butterfly.c',
  'complex.c',
  'convolution.c',
  'fft.c',
  'formula.c',
  'phases.c',
  'pooling.c',
  'random.c',
  'special.c',
  'stockham.c',
  'window.c',
)
