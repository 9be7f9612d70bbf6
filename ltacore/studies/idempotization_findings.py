"""What our runs of the idempotization paper's experiments show. Each function takes the results on one data set."""

import numpy as np
import pandas as pd

from ltacore.core.splines import Basis
from ltacore.studies import printed
from ltacore.studies.findings import Findings, averaged, change
from ltacore.studies.idempotization_trials import WEIGHT_OF

FIGURES = ["accuracy", "precision", "recall", "f", "sse"]


def basis_functions() -> pd.DataFrame:
    """The B-splines of degrees 1 to 3 for a few counts of inner knots. Nothing is fitted, so nothing is stored."""
    x = np.linspace(0.0, 1.0, 121)
    return pd.concat(
        pd.DataFrame({"knots": knots, "degree": degree, "function": j, "x": x, "value": bump})
        for knots in range(6)
        for degree in (1, 2, 3)
        for j, bump in enumerate(Basis.even(degree, knots + 2).bumps(x).toarray().T, 1)
    )


def basis(results: pd.DataFrame) -> Findings:
    first, second, third = results.groupby("degree")["function"].max()
    gap = (results.groupby(["degree", "x"])["value"].sum() - 1).abs().max()
    return Findings(
        "Figure 1 plots the basis functions of degree p on equidistant inner knots: p + 1 more than there are knots.",
        f"Degrees 1, 2 and 3 have {first}, {second} and {third} functions, which sum to 1 within {gap:.0e}.",
        "It uses the same functions, but places the knots where the data are.",
        "They do not differ: the basis follows from its definition, and needs no data.",
        results,
    )


def curves(results: pd.DataFrame) -> Findings:
    values = results.pivot(index=["measure", "x"], columns="method", values="value")
    degrees = values.drop(columns="Default")
    spread = (degrees.max(axis=1) - degrees.min(axis=1)) / np.ptp(degrees.to_numpy())
    weights = results.groupby(["method", "measure"])["weight"].first()

    def heaviest(method: str) -> str:
        first, second = (f"{name}, {weight:.2f}" for name, weight in weights[method].nlargest(2).items())
        return f"{first}, and {second}"

    return Findings(
        "Figure 2 is a plot. The text says that curves of higher degree have shapes like those of lower degree.",
        f"The five degrees typically lie {spread.median():.0%} of the outcome's range apart, and at most "
        f"{spread.max():.0%}. At degree 1 the most weight goes to {heaviest('Degree 1')}.",
        f"Its curves have free ends and are smoothed. The most weight goes to {heaviest('Default')}.",
        "Curves part where rows are few, and where a measure has little weight. Related measures can also trade a "
        "rise among themselves at little cost to the fit. We use the paper's setting (b): 4 inner knots, penalty 30.",
        results,
    )


def _default(table: pd.DataFrame, what: str) -> str:
    default, paper = table[table["method"] == "Default"].iloc[0], table[table["method"] != "Default"]
    return (
        f"It has F = {default['f']:.3f}, where the best {what} has {paper['f'].max():.3f}. Its squared error is "
        f"{default['sse']:.1f}, {change(default['sse'], paper['sse'].min())} the lowest of any {what}."
    )


def penalty(results: pd.DataFrame) -> Findings:
    table = averaged(results, ["method", "lambda_w"], ["f", "sse"])
    first, second = (table[table["method"] == f"Paper ({preset})"].set_index("lambda_w") for preset in "ab")
    f, sse = first["f"], second["sse"]
    return Findings(
        "F is highest at a penalty of 33 (degree 3, 1 inner knot), where it is 0.927 against 0.913 without one. The "
        "squared error is lowest at 30 (degree 1, 4 inner knots): 95.85.",
        f"F is {f[0]:.3f} without a penalty and {f[33]:.3f} at 33, and is highest at {f.idxmax():g}. The "
        f"squared error is {sse[0]:.1f} without one and {sse[30]:.1f} at 30, and is lowest at "
        f"{sse.idxmin():g}.",
        _default(table, "penalty"),
        "The penalty pulls the weights together, which helps only where the rows are too few to fix them. The paper "
        "picked its peak, which stands out by 0.014, on one split."
        + (f" Our F has a standard deviation of {first['f sd'][33]:.3f} between splits." if "f sd" in first else ""),
        table,
    )


def grid(results: pd.DataFrame) -> Findings:
    table = averaged(results, ["method", "degree", "knots"], ["f", "sse"])
    paper = table[table["method"] == "Paper"].set_index(["degree", "knots"])
    cells = paper["sse"].idxmax(), paper["sse"].idxmin()
    worst, best = (f"degree {degree:.0f} with {knots:.0f} inner knot{'s' * int(knots > 1)}" for degree, knots in cells)
    return Findings(
        "Over the 25 settings F varies by about 0.02, a higher degree can be worse, and the squared error is worst at "
        "degree 1 with 1 inner knot.",
        f"F varies by {np.ptp(paper['f']):.3f}. The squared error is worst at {worst} ({paper['sse'].max():.1f}) and "
        f"best at {best} ({paper['sse'].min():.1f}).",
        _default(table, "setting"),
        "More knots and higher degrees help while there are rows enough to fix them. The paper does not say which "
        "penalty its grid used, and we use 0. The best of 25 settings is picked on the test rows, which flatters it.",
        table,
    )


def beside_printed(results: pd.DataFrame) -> pd.DataFrame:
    """Each method's mean figures and weights and, on the stand-in for the paper's data, those that the paper prints."""
    weights = list(results.filter(like=WEIGHT_OF).dropna(axis=1, how="all"))
    table = averaged(results, ["method"], FIGURES + weights)
    if (results["data"] == "plagiarism").all():
        theirs = pd.concat([printed.BASELINES, printed.ABLATION]).join(printed.WEIGHTS.add_prefix(WEIGHT_OF))
        table = table.join(theirs.add_suffix(" printed"), on="method")
    columns = [figure + kind for figure in FIGURES[::-1] + weights for kind in (" printed", "", " sd")]
    return table.filter(["method", *columns])


def fitted_weights(results: pd.DataFrame) -> dict[str, pd.DataFrame]:
    """For each method that learns weights, a row a measure: its `weight`, and any `weight sd` and `weight printed`."""
    table = beside_printed(results).set_index("method")
    measures = [name.removeprefix(WEIGHT_OF) for name in table.filter(like=WEIGHT_OF) if name in results]
    return {
        method: pd.DataFrame(
            {
                f"weight{kind}": [row.get(WEIGHT_OF + name + kind, np.nan) for name in measures]
                for kind in ("", " sd", " printed")
            },
            measures,
        ).dropna(axis=1, how="all")
        for method, row in table.filter([*printed.WEIGHTS.index, "Default"], axis=0).iterrows()
    }


def baselines(results: pd.DataFrame) -> Findings:
    def rivals(table: pd.DataFrame) -> str:
        f = table["f"]
        return (
            f" F is {f['Linear regression']:.3f} for linear regression, {f['Logistic regression']:.3f} for logistic "
            f"regression and {f['Random forest']:.3f} for a random forest."
        )

    def figures(table: pd.DataFrame, method: str) -> str:
        error = change(table["sse"][method], table["sse"]["Linear regression"])
        return f"F = {table['f'][method]:.3f} and a squared error {error} linear regression's"

    def settings(table: pd.DataFrame) -> str:
        return f"Setting (a) has {figures(table, 'Paper (a)')}. Setting (b) has {figures(table, 'Paper (b)')}."

    table = beside_printed(results)
    ours = table.set_index("method")
    return Findings(
        settings(printed.BASELINES) + rivals(printed.BASELINES),
        settings(ours) + rivals(ours),
        f"It has {figures(ours, 'Default')}. The best F of the other methods is {ours['f'].drop('Default').max():.3f}.",
        "The paper tuned setting (a) for F and setting (b) for the squared error, on its own data and on one split. "
        "We take both over untuned. Every method here, the two classifiers too, gets the threshold with the best F on "
        "its training rows. Our squared error counts the test rows, and the paper does not say which rows its own "
        "counts.",
        table,
    )


def ablation(results: pd.DataFrame) -> Findings:
    def summary(table: pd.DataFrame, method: str) -> str:
        f, sse, alone = table["f"], table["sse"], table[table.index.str.startswith("Only")]
        return (
            f"F is {f[method]:.3f}, against {f['Weights only']:.3f} without curves and {alone['f'].max():.3f} for the "
            f"best single measure. The squared error is {change(sse[method], sse['Weights only'])} that without "
            f"curves, and {change(sse[method], alone['sse'].min())} the best single measure's."
        )

    table = beside_printed(results)
    return Findings(
        summary(printed.ABLATION, "Weights and curves"),
        summary(table.set_index("method"), "Weights and curves"),
        summary(table.set_index("method"), "Default"),
        "What the curves add depends on how bent the measures' scales are, and what the weights add on how much "
        "their errors differ. Both belong to the data, not to the method. As in the paper, the degree is 3, with "
        "1 inner knot and no penalty.",
        table,
    )
