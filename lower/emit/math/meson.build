sources += files(
  'exponential.c',
  'float.c',
  'libdevice.c',
  'logarithm.c',
  'math.c',
  'sigmoid.c',
  'sleef.c',
  'trigonometric.c',
)
