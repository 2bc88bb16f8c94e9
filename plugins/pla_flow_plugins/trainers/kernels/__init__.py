"""The built-in kernels of the dual form."""
