suites += [
  'builder/ops/array',
  'builder/ops/control',
  'builder/ops/determinant',
  'builder/ops/einsum',
  'builder/ops/lapack',
  'builder/ops/matrix',
  'builder/ops/sparse',
  'builder/ops/reduce',
  'builder/ops/table',
]
