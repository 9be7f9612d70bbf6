"""The tables that the two papers print. Their other results are plots, of which we quote only what the text says."""

import pandas as pd

# Melnikov and Hüllermeier, Table 1: each mean over ten splits, and then its standard deviation.
_TABLE_1 = pd.DataFrame.from_dict(
    {
        "LED": (0.023, 0.001, 0.053, 0.002, 0.57, 0.019, 0.472, 0.026),
        "ecoli": (0.021, 0.001, 0.044, 0.001, 0.826, 0.012, 0.74, 0.017),
        "glass": (0.035, 0.001, 0.046, 0.001, 0.636, 0.018, 0.572, 0.032),
        "kr-vs-k": (0.013, 0.001, 0.017, 0.001, 0.755, 0.023, 0.728, 0.016),
        "letter": (0.052, 0.003, 0.079, 0.002, 0.69, 0.022, 0.552, 0.035),
        "mfeat-factors": (0.016, 0.003, 0.034, 0.006, 0.273, 0.049, 0.139, 0.05),
        "mfeat-fourier": (0.035, 0.002, 0.066, 0.002, 0.633, 0.025, 0.472, 0.03),
        "mfeat-karhunen": (0.018, 0.002, 0.036, 0.004, 0.382, 0.047, 0.266, 0.055),
        "mfeat-morphological": (0.045, 0.002, 0.061, 0.002, 0.585, 0.024, 0.465, 0.039),
        "mfeat-pixel": (0.018, 0.002, 0.036, 0.004, 0.368, 0.057, 0.228, 0.05),
        "mfeat-zernike": (0.018, 0.002, 0.032, 0.002, 0.291, 0.071, 0.201, 0.044),
        "optdigits": (0.018, 0.003, 0.035, 0.003, 0.375, 0.071, 0.261, 0.044),
        "page-blocks": (0.005, 0.001, 0.004, 0.0, 0.334, 0.045, 0.484, 0.024),
        "pendigits": (0.021, 0.003, 0.034, 0.003, 0.555, 0.077, 0.409, 0.043),
        "satimage": (0.012, 0.001, 0.017, 0.001, 0.821, 0.012, 0.72, 0.021),
        "segment": (0.023, 0.005, 0.033, 0.001, 0.571, 0.111, 0.513, 0.028),
        "zoo": (0.031, 0.003, 0.084, 0.002, 0.716, 0.018, 0.621, 0.013),
        "mean": (0.024, 0.002, 0.042, 0.002, 0.552, 0.041, 0.461, 0.033),
    },
    orient="index",
    columns=pd.MultiIndex.from_tuples(
        (figure + kind, model) for figure in ("mae", "tau") for model in ("Paper", "NLM") for kind in ("", " sd")
    ),
)
ENSEMBLES, ENSEMBLES_MEAN = _TABLE_1.drop("mean"), _TABLE_1.loc["mean"]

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

# The fitted weights, from the caption of their Table 1 and from their Table 2.
WEIGHTS = pd.DataFrame.from_dict(
    {
        "Paper (a)": (0.35, 0.15, 0.15, 0.35),
        "Paper (b)": (0.30, 0.16, 0.15, 0.39),
        "Weights only": (0.27, 0.06, 0.38, 0.29),
        "Weights and curves": (0.41, 0.12, 0.07, 0.40),
    },
    orient="index",
    columns=["dependence graph", "edit distance", "token sequence", "function calls"],
)
