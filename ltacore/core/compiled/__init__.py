"""A round of the sampler, compiled by numba. It reads the arrays of `core/flat.py`, and knows no class of the model.

Importing a module of this folder imports numba, so only a chain does that.
"""
