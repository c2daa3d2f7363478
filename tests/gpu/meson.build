# NVIDIA's assembler and header check more where the CUDA toolkit is installed. Nothing needs them.
ptxas = find_program('ptxas', required: false)
if ptxas.found()
  toolkit = import('fs').parent(import('fs').parent(ptxas.full_path()))
  static_library('cuda-declarations', 'declarations.c', include_directories: includes, c_args: '-isystem' + toolkit / 'include')
endif

ones = custom_target(
  input: 'ones.frit',
  output: ['ones.o', 'ones.h'],
  command: [simulated_tool, 'compile', '@INPUT@', '--output', '@OUTDIR@/ones'],
)
foreach name, objects : {'kernels': [], 'runtime': [ones], 'simulator': []}
  test(
    'gpu_' + name,
    executable('gpu_' + name, name + '.c', objects, dependencies: test_dependency),
    env: {'FRIT_PTXAS': ptxas.found() ? ptxas.full_path() : ''},
    timeout: 600,
  )
endforeach

# Other suites run again on the simulator: those whose arrays are small, and the outside programs.
foreach suite, program : suite_programs
  if suite.startswith('builder/math/') or suite.startswith('builder/ops/') or suite in [
    'ir/edge_matrices',
    'ir/elementwise',
    'ir/folding',
    'ir/loops',
    'ir/structure',
    'lower/fusion',
    'lower/irregular',
  ]
    test('gpu_' + suite.underscorify(), program, env: test_environment + {'FRIT_TEST_MODES': 'gpu'}, timeout: 600)
  endif
endforeach
if shared_dir != ''
  on_simulator = test_environment + {'FRIT_TOOL': simulated_tool.full_path()}
  test('gpu_programs', tool_programs['programs'], env: on_simulator, depends: simulated_tool, timeout: 900)
  test('gpu_corpus', stablehlo_programs['corpus'], env: on_simulator, depends: simulated_tool, timeout: 1800)
endif
