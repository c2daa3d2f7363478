# The Python package. Its libraries, and the command, lie together in its folder lib/.
exports = meson.project_source_root() / 'tools/package/exports.map'
in_lib = {'install': true, 'install_dir': package_dir / 'lib', 'install_rpath': '$ORIGIN'}
link_args = ['-Wl,-z,nodelete', '-Wl,--gc-sections', '-Wl,--version-script=' + exports, '-s']

frit_dependency = declare_dependency(
  link_with: shared_library(
    'frit',
    link_whole: [compiler_objects, runtime_objects],
    dependencies: dependencies,
    link_args: link_args,
    kwargs: in_lib,
  ),
  include_directories: public_includes,
)
tool_installation = {'install_dir': package_dir / 'lib', 'install_rpath': '$ORIGIN'}

# For the C programs that use what frit.jax.export writes.
shared_library(
  'frit-runtime',
  link_whole: runtime_objects,
  dependencies: runtime_dependencies,
  link_args: link_args,
  kwargs: in_lib,
)
install_subdir(meson.project_source_root() / 'include/frit', install_dir: package_dir / 'include')

# NumPy's come before Python's own, among which Debian keeps an older NumPy's.
headers = declare_dependency(
  compile_args: [
    '-isystem' + folders['numpy'] / '_core/include',
    '-isystem' + folders['jaxlib'] / 'include',
    '-isystem' + python.get_path('include'),
  ],
)
if meson.version().version_compare('>= 1.3')
  python.extension_module(
    '_native',
    files(
      'native/arrays.c',
      'native/call.c',
      'native/callback.c',
      'native/compile.c',
      'native/gpu.c',
      'native/interrupt.c',
      'native/module.c',
      'native/program.c',
      'native/xla.c',
    ),
    dependencies: [headers, frit_dependency, runtime_dependencies],
    limited_api: '3.11',
    subdir: 'frit',
    install: true,
    install_rpath: '$ORIGIN/lib',
  )
else
  error('The Python package needs Meson 1.3 or later')
endif

python.install_sources(
  'frit/__init__.py',
  'frit/__main__.py',
  'frit/_error.py',
  'frit/_files.py',
  'frit/_function.py',
  'frit/_gpu.py',
  'frit/_interrupt.py',
  'frit/_native.pyi',
  'frit/gpu_check/__init__.py',
  'frit/gpu_check/__main__.py',
  'frit/gpu_check/_cases.py',
  'frit/gpu_check/_workloads.py',
  'frit/jax/__init__.py',
  'frit/jax/_backend.py',
  'frit/jax/_export.py',
  'frit/jax/_handler.py',
  'frit/jax/_module.py',
  'frit/jax/_report.py',
  'frit/py.typed',
  'jax_plugins/frit.py',
  preserve_path: true,
)
