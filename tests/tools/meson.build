tool_harness = static_library(
  'tool-harness',
  tool_array_sources,
  files('harness.c'),
  dependencies: test_dependency,
)

tool_programs = {}
foreach name : ['npy', 'commands'] + (shared_dir == '' ? [] : ['programs'])
  program = executable('tools_' + name, name + '.c', link_with: tool_harness, dependencies: test_dependency)
  test('tools_' + name, program, env: test_environment, depends: frit_tool, timeout: 900)
  tool_programs += {name: program}
endforeach
