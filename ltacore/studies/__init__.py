"""Simulators, the example catalogue and the papers' experiments."""
