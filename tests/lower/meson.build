suites += [
  'lower/dense',
  'lower/folds',
  'lower/fusion',
  'lower/irregular',
  'lower/optimizer',
  'lower/schedules',
  'lower/shapes',
  'lower/short_rows',
  'lower/traffic',
  'lower/verifier',
]

test('lower_plans', find_program('plans.sh'), args: frit_tool, timeout: 120)
