sources += files(
  'exponential.c',
  'float.c',
  'logarithm.c',
  'math.c',
  'sigmoid.c',
  'sleef.c',
  'trigonometric.c',
)
