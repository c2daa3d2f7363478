sources += vcs_tag(
  command: [find_program('../tools/package/build-id.sh').full_path(), meson.project_source_root()],
  input: 'build_id.h.in',
  output: 'build_id.h',
)
sources += files(
  'ahead.c',
  'archive.c',
  'cache.c',
  'callbacks.c',
  'code.c',
  'compile.c',
  'describe.c',
  'dump.c',
  'file.c',
  'header.c',
  'link.c',
  'options.c',
  'pipeline.c',
  'save.c',
  'storage.c',
  'target.c',
  'unit.c',
)
