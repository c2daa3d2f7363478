sources += files(
  'buffers.c',
  'estimate.c',
  'machine.c',
  'machine_gpu.c',
  'modules.c',
  'overwrite.c',
  'plan.c',
  'print.c',
  'report.c',
  'summary.c',
  'table.c',
  'versions.c',
)
subdir('prepare')
subdir('fuse')
subdir('schedule')
subdir('emit')
