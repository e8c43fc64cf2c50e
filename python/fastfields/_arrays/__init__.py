"""The array back ends: what an array library must provide, and that of NumPy and CuPy."""
