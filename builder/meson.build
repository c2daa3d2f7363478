sources += files(
  'builder.c',
  'composites.c',
  'extents.c',
  'record.c',
)
subdir('ops')
subdir('math')
subdir('text')
subdir('stablehlo')
subdir('transform')
