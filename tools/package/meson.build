# The installed libraries, and the files by which other builds find them.
pkgconfig = import('pkgconfig')
objcopy = find_program('objcopy')

# `links` is what a user's link needs besides the library, and `static_links` what more it needs
# with the archive.
products = {
  'frit': {
    'description': 'Tensor expressions compiled to fused, vectorised, threaded machine code',
    'objects': [compiler_objects, runtime_objects],
    'dependencies': dependencies,
    'links': [],
    'static_links': runtime_dependencies + [sleef] + llvm_link_args,
  },
  'frit-runtime': {
    'description': 'What the ahead-of-time output of frit needs, without LLVM',
    'objects': [runtime_objects],
    'dependencies': runtime_dependencies,
    'links': [sleef, libm],
    'static_links': runtime_dependencies,
  },
}
if mpi.found()
  mpi_objects = static_library(
    'mpi-objects',
    mpi_sources,
    include_directories: includes,
    dependencies: mpi,
    gnu_symbol_visibility: 'hidden',
  )
  products += {
    'frit-mpi': {
      'description': 'The collective ops of frit over MPI; link it with frit or frit-runtime',
      'objects': [mpi_objects],
      'dependencies': [mpi],
      'links': [mpi],
      'static_links': [],
      'options': ['b_lundef=false'], # either of the other two may supply what it calls
    },
  }
endif

libraries = {}
library_files = []
foreach name, product : products
  shared = shared_library(
    name,
    link_whole: product['objects'],
    dependencies: product['dependencies'],
    link_args: [
      '-Wl,-z,nodelete', # the pool's threads outlive a dlclose
      '-Wl,--version-script=' + (meson.current_source_dir() / 'exports.map'),
    ],
    link_depends: 'exports.map',
    override_options: product.get('options', []),
    version: meson.project_version(),
    install: true,
  )
  libraries += {
    name: declare_dependency(
      link_with: shared,
      include_directories: public_includes,
      dependencies: product['links'],
    ),
  }
  meson.override_dependency(name, libraries[name])
  pkgconfig.generate(
    shared,
    description: product['description'],
    libraries: product['links'],
    libraries_private: product['static_links'],
  )

  # An archive ignores visibility. Merged into one object, the internal names can be made local.
  merged = custom_target(
    input: product['objects'],
    output: name + '-merged.o',
    command: [cc.cmd_array(), '-r', '-nostdlib', '-Wl,--whole-archive', '@INPUT@', '-o', '@OUTPUT@'],
  )
  sealed = custom_target(
    input: merged,
    output: name + '.o',
    command: [objcopy, '--localize-hidden', '@INPUT@', '@OUTPUT@'],
  )
  library_files += [shared, static_library(name, sealed, install: true)]
endforeach
frit_dependency = libraries['frit']
tool_installation = {'install_rpath': get_option('prefix') / get_option('libdir')}
install_man('../frit.1')

install_subdir(meson.project_source_root() / 'include/frit', install_dir: get_option('includedir'))

foreach file : ['frit-config.cmake', 'frit-config-version.cmake']
  configure_file(
    input: file + '.in',
    output: file,
    format: 'cmake@',
    configuration: {
      'VERSION': meson.project_version(),
      'BINDIR': get_option('prefix') / get_option('bindir'),
      'LIBDIR': get_option('prefix') / get_option('libdir'),
      'INCLUDEDIR': get_option('prefix') / get_option('includedir'),
    },
    install_dir: get_option('libdir') / 'cmake/frit',
  )
endforeach
