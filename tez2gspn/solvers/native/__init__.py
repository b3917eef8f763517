"""Kernels as machine code. Numba compiles them once; later runs load the code without it."""
