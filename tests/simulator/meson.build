simulator_sources = files('compute.c', 'count.c', 'decode.c', 'driver.c', 'run.c')
support_sources += simulator_sources

simulated_tool = executable(
  'frit-simulated',
  'tool.c',
  simulator_sources,
  link_with: static_library(
    'tool-as-library',
    tool_sources,
    c_args: ['-Dmain=tool_main', '-Wno-missing-prototypes'],
    include_directories: public_includes,
  ),
  dependencies: internal_dependency,
)
