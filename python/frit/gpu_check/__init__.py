"""`python -m frit.gpu_check`: checks frit on this machine's GPU, and times it beside PyTorch and XLA."""
