"""`python -m frit.gpu_check`: checks and times frit on this machine's GPU."""
