"""The array libraries: what each must provide to call the kernels, and NumPy's and CuPy's."""
