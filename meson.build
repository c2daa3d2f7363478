project(
  'frit',
  'c',
  version: '0.2.0',
  meson_version: '>= 1.0',
  default_options: ['c_std=c11', 'warning_level=2', 'buildtype=debugoptimized'],
)

cc = meson.get_compiler('c')
add_project_arguments(
  '-D_GNU_SOURCE',
  '-ffp-contract=off', # the interpreter's arithmetic must equal compiled code's, bit for bit
  '-Werror=switch', # so that an op that a switch forgets fails the build
  '-Wshadow',
  '-Wstrict-prototypes',
  '-Wmissing-prototypes',
  '-Wvla',
  '-Wformat=2',
  language: 'c',
)

public_includes = include_directories('include')
includes = [public_includes, include_directories('.')]

# Meson's own LLVM lookup wants a C++ compiler, and knows only the versions older than itself.
llvm_config = find_program(
  get_option('llvm_config') != '' ? get_option('llvm_config') : ['llvm-config-19', 'llvm-config'],
  version: '>= 19',
  required: false,
)
sleef = dependency('sleef', required: false)
foreach package, found : {
  'llvm-19-dev': llvm_config.found(),
  'libsleef-dev': sleef.found(),
  'libdlpack-dev': cc.has_header('dlpack/dlpack.h'),
}
  if not found
    error(f'frit needs the Debian package @package@, or its equivalent: see docs/building.md')
  endif
endforeach

if get_option('python_package')
  subdir('python/bundle') # sets the same variables
else
  llvm_link_args = run_command(llvm_config, '--ldflags', '--libs', check: true).stdout().split()
  openblas = dependency('openblas')
  # The runtime loads OpenBLAS itself, and so takes only its header.
  openblas_header = openblas.partial_dependency(compile_args: true, includes: true)
  openblas_library = {
    'folder': openblas.get_variable('libdir', default_value: ''),
    'file': 'libopenblas.so.0',
    'prefix': '',
  }
endif
llvm = declare_dependency(
  compile_args: '-isystem' + run_command(llvm_config, '--includedir', check: true).stdout().strip(),
  link_args: llvm_link_args,
)
libm = cc.find_library('m')
runtime_dependencies = [dependency('threads'), libm]
dependencies = runtime_dependencies + [llvm, sleef]

mpi = dependency('mpi-c', required: get_option('mpi'), include_type: 'system')

# Each folder adds its files to one of these.
runtime_sources = []
mpi_sources = []
sources = []
subdir('runtime')
subdir('ir')
subdir('builder')
subdir('lower')
subdir('jit')

# Every source is compiled once, into one of these two. The installed libraries are linked from them.
runtime_objects = static_library(
  'runtime-objects',
  runtime_sources,
  include_directories: includes,
  dependencies: runtime_dependencies + openblas_header,
  gnu_symbol_visibility: 'hidden',
)
compiler_objects = static_library(
  'compiler-objects',
  sources,
  include_directories: includes,
  dependencies: dependencies,
  gnu_symbol_visibility: 'hidden',
)

subdir(get_option('python_package') ? 'python' : 'tools/package')
subdir('tools')
if get_option('python_package')
  subdir_done()
endif

# Tests link this to reach past the public API.
internal_dependency = declare_dependency(
  link_with: [compiler_objects, runtime_objects],
  include_directories: includes,
  dependencies: dependencies + openblas,
)

check = dependency('check', required: get_option('tests').disable_auto_if(meson.is_subproject()))
if check.found()
  # Lets Open MPI start two ranks in a container, as root or on one core, and keeps them local.
  mpi_environment = {
    'OMPI_ALLOW_RUN_AS_ROOT': '1',
    'OMPI_ALLOW_RUN_AS_ROOT_CONFIRM': '1',
    'OMPI_MCA_rmaps_base_oversubscribe': '1',
    'OMPI_MCA_btl': 'self,vader',
    'OMPI_MCA_btl_vader_single_copy_mechanism': 'none',
  }
  subdir('examples')
  subdir('tests')
endif
