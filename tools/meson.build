# The tests and fuzzers of the .npy reader link these too.
tool_array_sources = files('array.c', 'file.c', 'npy.c', 'tool.c')
tool_sources = tool_array_sources + files('bench.c', 'call.c', 'check.c', 'main.c', 'program.c', 'run.c', 'translate.c')

frit_tool = executable(
  'frit',
  tool_sources,
  dependencies: [frit_dependency, libm],
  install: true,
  kwargs: tool_installation,
)
meson.override_find_program('frit', frit_tool)
