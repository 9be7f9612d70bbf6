"""Whether the calibrated mean's findings survive useless measures, wild cells, few rows and groups."""

import warnings

import numpy as np
import pandas as pd
from scipy.stats import gmean
from sklearn.metrics import root_mean_squared_error

from ltacore import CalibratedMean, DataWarning
from ltacore.evaluation.measure_claims import measure_claims
from tests.benchmarks.figure import Figure
from tests.measures.tables import REAL_EFFECTS, crowded, half_useless

SEEDS = range(40)


def run(data):
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", DataWarning)  # held-out rows reach beyond the trained range
        yield from useless_measures()
        yield from wild_cells()
        yield from few_rows()
        if data is not None:
            yield from sources(pd.read_csv(data / "measures" / "video-quality.csv"))


def useless_measures():
    rows = []
    for seed in SEEDS:
        table = half_useless(200, seed)
        model = CalibratedMean().fit(table.X, table.y)
        spans = pd.Series({name: np.ptp(effect(table.X[name])) for name, effect in REAL_EFFECTS.items()})
        band = model.weight_intervals().assign(truth=spans / spans.sum())
        rows.append(band.assign(claimed=band.index.isin(measure_claims(model).claims["measures"])))
    found = pd.concat(rows)
    real, noise = found.dropna(), found[found["truth"].isna()]
    yield Figure("Two real and two noise measures: a noise measure is claimed", noise["claimed"].mean(), at_most=0.1)
    yield Figure("The same: its interval reaches 0", (noise["low"] == 0).mean(), at_least=0.85)
    yield Figure("The same: a real measure is claimed", real["claimed"].mean())
    covered = real["truth"].between(real["low"], real["high"]).mean()
    yield Figure("The same: true weights within their 90% intervals", covered, at_least=0.8, at_most=0.97)


def wild_cells():
    for column, value in (("y", 99_999), ("y", -999), ("a", -999), ("b", 999_999_999)):
        ratios = []
        for seed in SEEDS:
            train, test = half_useless(200, seed), half_useless(1000, 1000 + seed)
            spoiled = train.X.assign(y=train.y)
            spoiled.loc[7, column] = value
            fits = CalibratedMean().fit(spoiled[list(train.X)], spoiled["y"]), CalibratedMean().fit(train.X, train.y)
            ratios.append(np.divide(*(root_mean_squared_error(test.clean, fit.predict(test.X)) for fit in fits)))
        name = f"One {value:,} in {'the target' if column == 'y' else 'a measure'}: error relative to the clean table's"
        yield Figure(name, gmean(ratios), at_most=1.5, detail=f"worst {max(ratios):.2f}")


def few_rows():
    shares = []
    for seed in SEEDS:
        train, test = crowded(12, seed), crowded(500, 1000 + seed)
        band = CalibratedMean().fit(train.X, train.y).predict_intervals(test.X)
        shares.append(np.mean((band["low"] <= test.y) & (test.y <= band["high"])))
    yield Figure("12 rows of 20 measures: new outcomes within their 90% intervals", np.mean(shares), at_least=0.8)


def sources(table):
    X, y, members = table.loc[:, "psnr_score":"vmaf_score"], table["MOS"], list(table.groupby("src").indices.values())
    rng, drawn = np.random.default_rng(0), []
    for _ in range(200):
        rows = np.concatenate([members[index] for index in rng.integers(len(members), size=len(members))])
        drawn.append(CalibratedMean(intervals=False).fit(X.iloc[rows], y.iloc[rows]).weights_)
    reference = np.ptp(np.quantile(drawn, [0.05, 0.95], axis=0), axis=0).sum()
    grouped, plain = (
        np.ptp(CalibratedMean().fit(X, y, groups=groups).weight_intervals().to_numpy(), axis=1).sum() / reference
        for groups in (table["src"], None)
    )
    name = "video-quality: width of weight intervals relative to a bootstrap of sources"
    yield Figure(name, grouped, at_least=0.7, detail=f"{plain:.2f} without the groups")
