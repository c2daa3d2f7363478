# What the wheel carries so that it needs nothing from the system: LLVM, OpenBLAS and SLEEF.
python = import('python').find_installation(pure: false)
package_dir = python.get_install_dir() / 'frit'
fs = import('fs')

folders = {}
foreach module : ['jaxlib', 'numpy', 'scipy_openblas32']
  found = run_command(python, '-c', f'import @module@; print(@module@.__path__[0])', check: false)
  if found.returncode() != 0
    error(f'The Python package needs @module@ to build: see build-system in pyproject.toml')
  endif
  folders += {module: found.stdout().strip()}
endforeach

foreach package, library : {'libzstd-dev': 'zstd', 'zlib1g-dev': 'z', 'g++': 'stdc++'}
  if not cc.find_library(library, required: false).found()
    error(f'The Python package needs the Debian package @package@, or its equivalent')
  endif
endforeach
if not cc.has_header('Python.h', dependencies: python.dependency(required: false))
  error('The Python package needs the Debian package python3-dev, or its equivalent')
endif

# The shared LLVM is three times the size, and would bring Z3, libxml2 and ICU with it.
llvm_link_args = run_command(
  llvm_config,
  ['--link-static', '--ldflags', '--libs', 'orcjit', 'passes', 'x86codegen', 'aarch64codegen', 'nvptxcodegen', 'linker'],
  check: true,
).stdout().split() + ['-l:libzstd.a', '-lz', '-lstdc++']

# Every name in this build starts with scipy_, so it takes no calls from NumPy's BLAS or the reverse.
openblas_header = declare_dependency(
  compile_args: '-isystem' + folders['scipy_openblas32'] / 'include',
)
openblas_library = {'folder': '$ORIGIN', 'file': 'libfrit-openblas.so', 'prefix': 'scipy_'}
install_data(
  folders['scipy_openblas32'] / 'lib/libscipy_openblas.so',
  rename: openblas_library['file'],
  install_dir: package_dir / 'lib',
)

# Debian has no static SLEEF. Under a name of its own, the copy cannot be replaced by the host's.
sleef_copy = custom_target(
  input: sleef.get_variable('libdir') / 'libsleef.so',
  output: 'libfrit-sleef.so',
  command: [find_program('patchelf'), '--set-soname', 'libfrit-sleef.so', '--output', '@OUTPUT@', '@INPUT@'],
  install: true,
  install_dir: package_dir / 'lib',
)
sleef = declare_dependency(
  link_with: sleef_copy,
  dependencies: sleef.partial_dependency(compile_args: true, includes: true),
)

openblas_licence = run_command(
  python,
  '-c',
  'from importlib.metadata import files; print(*(f.locate() for f in files("scipy-openblas32") if "LICENSE" in f.name))',
  check: true,
).stdout().strip()
foreach name, path : {
  'Apache-2.0.txt': '/usr/share/common-licenses/Apache-2.0',
  'DLPack.txt': '/usr/share/doc/libdlpack-dev/copyright',
  'LLVM.txt': '/usr/share/doc/llvm-@0@-dev/copyright'.format(llvm_config.version().split('.')[0]),
  'OpenBLAS.txt': openblas_licence,
  'SLEEF.txt': '/usr/share/doc/libsleef-dev/copyright',
  'Zstandard.txt': '/usr/share/doc/libzstd-dev/copyright',
}
  if fs.is_file(path)
    install_data(path, rename: name, install_dir: package_dir / 'licenses')
  else
    warning(f'There is no @path@. Add the licence @name@ before you give this wheel to others.')
  endif
endforeach
