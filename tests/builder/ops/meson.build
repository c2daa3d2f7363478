suites += [
  'builder/ops/array',
  'builder/ops/blocks',
  'builder/ops/control',
  'builder/ops/determinant',
  'builder/ops/einsum',
  'builder/ops/extents',
  'builder/ops/lapack',
  'builder/ops/numpy',
  'builder/ops/matrix',
  'builder/ops/sparse',
  'builder/ops/reduce',
  'builder/ops/table',
]
