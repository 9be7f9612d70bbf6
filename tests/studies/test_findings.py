import pandas as pd
import pytest

from ltacore.studies import idempotization_findings, owa_findings, printed
from ltacore.studies.findings import change


def test_change_names_size_and_direction():
    assert [change(value, 100) for value in (88, 103.4, 100)] == ["12% below", "3.4% above", "level with"]


def test_error_ratios_keep_printed_and_own_figures_apart():
    errors = {"NLM": 0.1, "Paper": 0.05, "Default": 0.02}
    rows = [(data, method, mae, 0.5) for data in printed.ENSEMBLES.index for method, mae in errors.items()]
    ratios = owa_findings.error_ratios(pd.DataFrame(rows, columns=["data", "method", "mae", "tau"]))
    assert owa_findings.geometric_means(ratios).tolist() == pytest.approx([0.595, 0.5, 0.2], abs=5e-4)


def test_the_verdict_on_pruning_follows_the_results_either_way():
    accuracy = {"All 61": (0.80, 0.80), "Best members": (0.95, 0.95), "NLM": (0.95, 0.85)}
    accuracy |= {"Paper": (0.70, 0.71), "Default": (0.90, 0.91)}
    rows = [(data, method, value, 3) for method, pair in accuracy.items() for data, value in enumerate(pair)]
    findings = owa_findings.pruning(pd.DataFrame(rows, columns=["data", "method", "accuracy", "size"]))
    assert "beats all 61 members (+10.5 ± 0.5), loses to the individually best" in findings.default
    assert "not clearly apart from the NLM's choice" in findings.default
    assert "loses to all 61" in findings.ours


def test_the_basis_has_p_plus_k_plus_1_functions():
    counts = idempotization_findings.basis_functions().groupby(["degree", "knots"])["function"].nunique()
    assert all(count == p + k + 1 for (p, k), count in counts.items())
