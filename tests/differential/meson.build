suites += ['differential/allocation']

# The random programs have a command for long runs, and a quick slice among the tests.
random_programs = static_library(
  'random-programs',
  'arithmetic.c',
  'batching.c',
  'claim.c',
  'control.c',
  'draw.c',
  'folds.c',
  'generate.c',
  'gradient.c',
  'machine.c',
  'matrices.c',
  'movement.c',
  'ordered.c',
  'report.c',
  'restate.c',
  'series.c',
  'setup.c',
  'shrink.c',
  'state.c',
  'sums.c',
  'theme.c',
  'traffic.c',
  'trial.c',
  'value.c',
  dependencies: test_dependency,
)
executable('frit-differential', 'main.c', link_with: random_programs, dependencies: test_dependency)
test(
  'differential_slice',
  executable('differential_slice', 'slice.c', link_with: random_programs, dependencies: test_dependency),
  timeout: 600,
)
