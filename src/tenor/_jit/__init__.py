"""How kernels are compiled, and the vector operations that they use.

Only this package imports llvmlite or Numba, and only `compiler.py` relies on Numba's private classes.
"""
