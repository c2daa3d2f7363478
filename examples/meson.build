# Each example checks its own result. The tests build those in ahead_of_time/, cmake/, fortran/ and
# python/ against an installed frit, as their users would.
example_dependencies = [frit_dependency, libm]

foreach name : ['slogdet', 'matrix_diag', 'bits', 'permute', 'kalman', 'finite_elements']
  test(name, executable(name, name + '.c', dependencies: example_dependencies), suite: 'examples')
endforeach

subdir('gradients')
subdir('twins')

if 'frit-mpi' in libraries
  log_likelihood = executable(
    'log_likelihood',
    'mpi/log_likelihood.c',
    dependencies: [libraries['frit-mpi'], example_dependencies],
  )
  test(
    'log_likelihood',
    find_program('mpirun'),
    args: ['-n', '2', log_likelihood],
    env: mpi_environment,
    suite: 'examples',
    timeout: 120,
  )
endif


subdir('jax')
