sources += files(
  'block.c',
  'builder.c',
  'composites.c',
  'extents.c',
  'outline.c',
  'record.c',
)
subdir('ops')
subdir('math')
subdir('text')
subdir('stablehlo')
subdir('transform')
