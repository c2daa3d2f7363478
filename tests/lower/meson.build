suites += [
  'lower/dense',
  'lower/folds',
  'lower/fusion',
  'lower/irregular',
  'lower/optimizer',
  'lower/schedules',
  'lower/traffic',
  'lower/verifier',
]
