suites += ['runtime/dlpack', 'runtime/library', 'runtime/quota', 'runtime/run', 'runtime/threads']
