# Empty unless the suites that read outside data are to run.
shared_dir = get_option('shared_dir') == '' ? '' : meson.project_source_root() / get_option('shared_dir')

test_environment = {
  'FRIT_SOURCE_DIR': meson.project_source_root(),
  'FRIT_SHARED_DIR': shared_dir,
  'FRIT_TOOL': frit_tool.full_path(),
}

support_sources = files('main.c')
subdir('support')
subdir('simulator')
test_dependency = declare_dependency(
  link_with: static_library('test-support', support_sources, dependencies: [internal_dependency, check]),
  dependencies: [internal_dependency, check, dependency('lapacke')],
)

# Each folder adds the paths of its suites, from here and without the ".c".
suites = []
subdir('differential')
subdir('runtime')
subdir('ir')
subdir('builder/ops')
subdir('builder/math')
subdir('builder/text')
subdir('builder/transform')
subdir('lower')
subdir('lower/math')
subdir('lower/matrix')
subdir('jit')
subdir('tools')
subdir('builder/stablehlo') # after tools, whose harness it uses
subdir('package')
if get_option('fuzzers')
  subdir('fuzz')
endif

suite_programs = {}
foreach suite : suites
  name = suite.underscorify()
  program = executable(name, suite + '.c', dependencies: test_dependency)
  test(name, program, env: test_environment, depends: frit_tool, timeout: 600)
  suite_programs += {suite: program}
endforeach
subdir('gpu')
