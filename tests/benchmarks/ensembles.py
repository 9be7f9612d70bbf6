"""The OWA paper's Table 1, rerun on all 17 shipped sets with ten 50/50 splits each."""

from ltacore.studies.catalogue import STUDIES
from ltacore.studies.owa_findings import ensemble_means, error_ratios, geometric_means
from tests.benchmarks.figure import Figure


def run(data):
    results = STUDIES["ensembles"].run(n_jobs=-1)
    ratios, tau = geometric_means(error_ratios(results)), ensemble_means(results)["tau"].mean()
    printed = f"the paper prints {ratios['Printed']:.3f}"
    yield Figure("17 ensemble sets: MAE of paper() over the NLM's", ratios["Paper"], at_most=0.62, detail=printed)
    yield Figure("17 ensemble sets: MAE of the default over the NLM's", ratios["Default"], at_most=0.45)
    others = f"paper() {tau['Paper']:.3f}, NLM {tau['NLM']:.3f}"
    yield Figure("17 ensemble sets: Kendall's τ of the default", tau["Default"], detail=others)
