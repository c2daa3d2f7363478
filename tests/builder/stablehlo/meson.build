stablehlo_programs = {}
foreach name : ['cases', 'command', 'errors', 'symbolic'] + (shared_dir == '' ? [] : ['corpus'])
  program = executable('stablehlo_' + name, name + '.c', link_with: tool_harness, dependencies: test_dependency)
  test('stablehlo_' + name, program, env: test_environment, depends: frit_tool, timeout: 1800)
  stablehlo_programs += {name: program}
endforeach
