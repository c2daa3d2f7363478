configure_file(
  output: 'config.h',
  configuration: {
    'RT_VERSION': '"@0@"'.format(meson.project_version()),
    'RT_OPENBLAS_FOLDER': '"@0@"'.format(openblas.get_variable('libdir', default_value: '')),
  },
)
runtime_sources += files(
  'bytes.c',
  'cpu.c',
  'custom.c',
  'dlpack.c',
  'error.c',
  'executable.c',
  'library/blas_threads.c',
  'library/factor.c',
  'library/library.c',
  'library/lu.c',
  'library/matmul.c',
  'library/openblas.c',
  'library/transpose.c',
  'memory.c',
  'options.c',
  'parallel.c',
  'pool.c',
  'quota.c',
  'run.c',
  'scratch.c',
  'signature.c',
  'table.c',
  'text.c',
  'types.c',
)
mpi_sources += files('mpi/collectives.c')
