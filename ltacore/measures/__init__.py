"""Measures: calibration curves and weights that give one score."""
