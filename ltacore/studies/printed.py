"""The tables that the two papers print. Their other results are plots, of which we quote only what the text says."""

import pandas as pd

# Melnikov and Hüllermeier, Table 1: means over ten splits.
ENSEMBLES = pd.DataFrame.from_dict(
    {
        "LED": (0.023, 0.053, 0.57, 0.472),
        "ecoli": (0.021, 0.044, 0.826, 0.74),
        "glass": (0.035, 0.046, 0.636, 0.572),
        "kr-vs-k": (0.013, 0.017, 0.755, 0.728),
        "letter": (0.052, 0.079, 0.69, 0.552),
        "mfeat-factors": (0.016, 0.034, 0.273, 0.139),
        "mfeat-fourier": (0.035, 0.066, 0.633, 0.472),
        "mfeat-karhunen": (0.018, 0.036, 0.382, 0.266),
        "mfeat-morphological": (0.045, 0.061, 0.585, 0.465),
        "mfeat-pixel": (0.018, 0.036, 0.368, 0.228),
        "mfeat-zernike": (0.018, 0.032, 0.291, 0.201),
        "optdigits": (0.018, 0.035, 0.375, 0.261),
        "page-blocks": (0.005, 0.004, 0.334, 0.484),
        "pendigits": (0.021, 0.034, 0.555, 0.409),
        "satimage": (0.012, 0.017, 0.821, 0.72),
        "segment": (0.023, 0.033, 0.571, 0.513),
        "zoo": (0.031, 0.084, 0.716, 0.621),
    },
    orient="index",
    columns=pd.MultiIndex.from_product([["mae", "tau"], ["Paper", "NLM"]]),
)

_FIGURES = ["accuracy", "precision", "recall", "f", "sse"]

# Bartoszuk, Beliakov, Gagolewski and James, Table 1.
BASELINES = pd.DataFrame.from_dict(
    {
        "Paper (a)": (0.997, 0.921, 0.933, 0.927, 106.62),
        "Paper (b)": (0.997, 0.900, 0.920, 0.910, 95.85),
        "Linear regression": (0.995, 0.810, 0.969, 0.883, 103.53),
        "Logistic regression": (0.997, 0.885, 0.960, 0.921, None),
        "Random forest": (0.998, 0.927, 0.956, 0.941, None),
    },
    orient="index",
    columns=_FIGURES,
)

# Their Table 2.
ABLATION = pd.DataFrame.from_dict(
    {
        "Only dependence graph": (0.992, 0.848, 0.693, 0.763, 186.30),
        "Only edit distance": (0.995, 0.927, 0.787, 0.851, 208.74),
        "Only token sequence": (0.994, 0.803, 0.853, 0.828, 316.04),
        "Only function calls": (0.996, 0.904, 0.840, 0.871, 136.67),
        "Weights only": (0.996, 0.952, 0.800, 0.870, 137.34),
        "Weights and curves": (0.997, 0.919, 0.907, 0.913, 107.69),
    },
    orient="index",
    columns=_FIGURES,
)
