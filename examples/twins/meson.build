# The plain C loops get all that the compiler can give them.
twin_arguments = cc.get_supported_arguments('-O3', '-march=native', '-ffp-contract=fast')
foreach name : ['molecules', 'elasticity', 'curve_fit', 'particles']
  twin = executable(name, name + '.c', c_args: twin_arguments, dependencies: example_dependencies)
  test(name, twin, suite: 'examples', timeout: 120)
endforeach
