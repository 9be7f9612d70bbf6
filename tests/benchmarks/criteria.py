"""Criteria: whether the right operator is chosen and recovered, false claims, the real table, and speed."""

import time

import numpy as np
import pandas as pd
from sklearn.linear_model import LinearRegression
from sklearn.model_selection import KFold, cross_val_predict

from ltacore import CriteriaRegressor, verdict
from ltacore.criteria.operators import TITLES
from ltacore.criteria.terms import operator_term
from tests.benchmarks.figure import Figure
from tests.criteria.tables import NAMES, choquet, marked, parameters, rounded_mean, shapley

SEEDS = range(30)
AS_WELL = 1.02  # times the RMSE of the true operator's fit, on fresh rows


def run(data):
    for operator in TITLES:
        yield from recovery(operator)
    yield from false_claims()
    if data:
        yield from seats(data / "criteria" / "seats.csv")
    yield speed()


def recovery(operator):
    picked, fine, covered, errors = [], [], [], []
    fresh = pd.DataFrame(np.random.default_rng(999).random((1000, 5)), columns=NAMES)
    for seed in SEEDS:
        marks, y, capacity, true = marked(operator, seed)
        auto, own = CriteriaRegressor().fit(marks, y), CriteriaRegressor(operator).fit(marks, y)
        expected, order = choquet(fresh, capacity), list(TITLES)
        auto_error, own_error = (np.sqrt(np.mean((m.predict(fresh) - expected) ** 2) + 0.05**2) for m in (auto, own))
        picked.append(auto.operator_ == operator)
        fine.append(
            picked[-1] or (order.index(auto.operator_) < order.index(operator) and auto_error < AS_WELL * own_error)
        )
        low, high = own.importance_intervals().to_numpy().T
        covered += list((low <= (importance := shapley(capacity))) & (importance <= high))
        exact = CriteriaRegressor(operator, intervals=False).fit(marks, choquet(marks, capacity))
        errors.append(np.abs(parameters(exact) - true).max())
    title = f"True {TITLES[operator]}"
    yield Figure(f"{title}: chosen, or a simpler one as good", np.mean(fine), 0.8, detail=f"itself in {sum(picked)}")
    yield Figure(f"{title}: largest error of a parameter without noise", max(errors), at_most=0.005)
    if operator != "owa":  # whose importances are equal by definition
        yield Figure(f"{title}: 90% intervals cover the importances", np.mean(covered), 0.8, 0.97)


def false_claims():
    def seen_through(scale):
        def table(seed):
            marks, y, *_ = marked("mean", seed)
            return marks, scale(y)

        return table

    def copies(seed):
        marks, y, *_ = marked("mean", seed, rows=80)
        return pd.concat([marks] * 5), np.tile(y, 5)

    tables = {
        "a weighted mean": seen_through(lambda y: y),
        "a rounded mean of seven": rounded_mean,
        "a weighted mean under a ceiling": seen_through(lambda y: np.minimum(y, np.quantile(y, 0.7))),
        "the exponential of a weighted mean": seen_through(lambda y: np.exp(5 * y)),
        "a weighted mean as yes or no": seen_through(lambda y: y > 0.6),
        "a weighted mean, each row five times": copies,
    }
    for title, table in tables.items():
        rates = {}
        for operator in ("auto", "owa", "choquet") if table in list(tables.values())[:2] else ("auto",):
            found = [verdict(CriteriaRegressor(operator).fit(*table(seed))).claims for seed in SEEDS]
            rates[operator] = np.mean([bool(each["lean"] or each["ranks"] or each["pairs"]) for each in found])
        detail = ", ".join(f"{operator} {rate:.2f}" for operator, rate in rates.items())
        yield Figure(f"Ranks or pairs claimed of {title}", max(rates.values()), at_most=0.1, detail=detail)


def seats(path):
    marks = pd.read_csv(path)
    y, folds = marks.pop("overall_rating"), KFold(5, shuffle=True, random_state=0)

    def error(model):
        return np.sqrt(np.mean((cross_val_predict(model, marks, y, cv=folds) - y) ** 2))

    for response in ("auto", False):
        errors = {name: error(CriteriaRegressor(name, response=response, intervals=False)) for name in TITLES}
        detail = ", ".join(
            f"{name} {each:.3f}" for name, each in (errors | {"linear": error(LinearRegression())}).items()
        )
        title = f"Seats, response={response}: RMSE of the Choquet integral over the mean's"
        yield Figure(title, errors["choquet"] / errors["mean"], at_most=0.97, detail=detail)


def speed():
    rng = np.random.default_rng(0)
    marks = rng.random((100_000, 10))
    y = 0.6 * marks.mean(axis=1) + 0.4 * marks[:, :2].min(axis=1) + 0.05 * rng.standard_normal(len(marks))
    design = np.array(operator_term("choquet", marks, 0).columns)

    def seconds(work):
        start = time.process_time()
        work()
        return time.process_time() - start

    works = [lambda: CriteriaRegressor("choquet").fit(marks, y)]
    works += [lambda width=width: np.linalg.lstsq(design[:, :width], y) for width in (100, 55)]
    fit, own, narrow = np.min([list(map(seconds, works)) for _ in range(2)], axis=0)
    detail = f"{fit:.2f} s, with intervals; {fit / narrow:.1f} times lstsq on the 55 Möbius columns"
    return Figure("100,000 × 10: the Choquet fit's time relative to lstsq", fit / own, at_most=20, detail=detail)
