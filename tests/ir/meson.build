suites += [
  'ir/edge_matrices',
  'ir/edge_values',
  'ir/elementwise',
  'ir/folding',
  'ir/loops',
  'ir/nesting',
  'ir/qr',
  'ir/residuals',
  'ir/structure',
]
