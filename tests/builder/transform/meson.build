transform_checks = static_library('transform-checks', 'checks.c', dependencies: test_dependency)
foreach name : ['api', 'edges', 'of_values', 'random', 'ranges', 'rules', 'sizes'] + (shared_dir == '' ? [] : ['exports'])
  program = executable(
    'builder_transform_' + name,
    name + '.c',
    link_with: [transform_checks, random_programs],
    dependencies: test_dependency,
  )
  test('builder_transform_' + name, program, env: test_environment, timeout: 600)
endforeach
