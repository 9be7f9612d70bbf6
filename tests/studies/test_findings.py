import pandas as pd
import pytest

from ltacore.studies import idempotization_findings, owa_findings, printed
from ltacore.studies.catalogue import stored
from ltacore.studies.findings import change


def test_change_names_size_and_direction():
    assert [change(value, 100) for value in (88, 103.4, 100)] == ["12% below", "3.4% above", "level with"]


def test_error_ratios_keep_printed_and_own_figures_apart():
    errors = {"NLM": 0.1, "Paper": 0.05, "Default": 0.02}
    rows = [(data, method, mae, 0.5) for data in printed.ENSEMBLES.index for method, mae in errors.items()]
    ratios = owa_findings.error_ratios(pd.DataFrame(rows, columns=["data", "method", "mae", "tau"]))
    assert owa_findings.geometric_means(ratios).tolist() == pytest.approx([0.595, 0.5, 0.2], abs=5e-4)


def test_the_verdict_on_pruning_follows_the_results_either_way():
    accuracy = {"All 61": (0.80, 0.80), "Best members": (0.99, 0.99), "NLM": (0.87, 0.85)}
    accuracy |= {"Paper": (0.70, 0.71), "Default": (0.90, 0.91), "No pairs": (0.95, 0.96)}
    rows = [(data, method, value, 3) for method, pair in accuracy.items() for data, value in enumerate(pair)]
    findings = owa_findings.pruning(pd.DataFrame(rows, columns=["data", "method", "accuracy", "size"]))
    assert "beats all 61 members (+10.5 ± 0.5), loses to the individually best" in findings.default
    # A lead of three standard errors means little on two sets.
    assert "not clearly apart from the NLM's choice (+4.5 ± 1.5)" in findings.default
    assert "loses to the same model without pair effects (-5.0" in findings.default
    assert "loses to all 61" in findings.ours


def test_the_basis_has_p_plus_k_plus_1_functions():
    counts = idempotization_findings.basis_functions().groupby(["degree", "knots"])["function"].nunique()
    assert all(count == p + k + 1 for (p, k), count in counts.items())


def test_the_printed_table_agrees_with_its_own_row_of_means():
    assert printed.ENSEMBLES.mean().tolist() == pytest.approx(printed.ENSEMBLES_MEAN.tolist(), abs=0.002)
    assert printed.WEIGHTS.sum(axis=1).tolist() == pytest.approx([1] * 4)


def test_table_1_has_the_papers_deviations_and_means():
    table = owa_findings.ensembles(stored("ensembles")).table.set_index("data")
    columns = ["τ Paper, printed", "τ Paper, printed sd"]
    assert table.loc[["mean", "segment"], columns].to_numpy().tolist() == [[0.552, 0.041], [0.571, 0.111]]
    assert table.loc["mean", "MAE Default"] == pytest.approx(table["MAE Default"].iloc[1:].mean())


def test_each_setting_of_the_baselines_keeps_its_own_figures():
    results = stored("baselines")
    said = idempotization_findings.baselines(results[results["data"] == "plagiarism"]).paper
    assert "(a) has F = 0.927 and a squared error 3.0% above" in said
    assert "(b) has F = 0.910 and a squared error 7.4% below" in said


def test_our_weights_stand_beside_the_printed_ones():
    results = stored("ablation")
    found = {data: idempotization_findings.fitted_weights(part) for data, part in results.groupby("data")}
    assert found["plagiarism"]["Weights only"]["weight printed"].tolist() == [0.27, 0.06, 0.38, 0.29]
    assert "weight printed" not in found["auto-mpg"]["Weights only"]
    for tables in found.values():
        assert [table["weight"].sum() for table in tables.values()] == pytest.approx([1, 1, 1], abs=1e-4)
