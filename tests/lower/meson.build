suites += [
  'lower/folds',
  'lower/fusion',
  'lower/optimizer',
  'lower/schedules',
  'lower/traffic',
  'lower/verifier',
]
