suites += [
  'jit/compile',
  'jit/effects',
  'jit/files',
  'jit/in_place',
  'jit/inside',
  'jit/link',
  'jit/memory',
  'jit/strides',
  'jit/threads',
]

if mpi.found()
  test(
    'jit_mpi',
    find_program('mpirun'),
    args: [
      '-n',
      '2',
      executable('mpi', 'mpi.c', link_with: mpi_objects, dependencies: [test_dependency, mpi]),
    ],
    env: mpi_environment + {
      'CK_FORK': 'no', # a child of fork is no MPI rank
      'LSAN_OPTIONS': 'detect_leaks=0', # MPI keeps memory past MPI_Finalize
    },
    timeout: 600,
  )
endif
