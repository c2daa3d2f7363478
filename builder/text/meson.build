sources += files(
  'attribute.c',
  'census.c',
  'elements.c',
  'extent.c',
  'inspect.c',
  'lexer.c',
  'parse.c',
  'print.c',
)
