sources += files(
  'algebra.c',
  'callees.c',
  'constants.c',
  'control.c',
  'effects.c',
  'hoist.c',
  'indexing.c',
  'nans.c',
  'optimize.c',
  'resize.c',
  'rewrite.c',
  'updates.c',
)
