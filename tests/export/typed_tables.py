"""Simulated tables as people type them, each with the model that the page fits to it and the page's predictions."""

from functools import cache
from typing import NamedTuple

import numpy as np
import pandas as pd

from ltacore import CalibratedMean, CriteriaRegressor
from ltacore.reading.dataset import build_dataset
from ltacore.reading.guessing.roles import guess_roles
from ltacore.reading.tables import Table, read_table
from ltacore.reading.times import clock
from ltacore.workflow.fitting import fit_dataset
from ltacore.workflow.loading import model_from_bytes
from ltacore.workflow.scoring import predict_table

ROWS = 48
_GAPS = ["", "NA", "n/a", "-", "?", "#N/A", " ", "NULL"]
_SPELLINGS = [str, str, str.lower, str.upper, " {} ".format, lambda word: word.replace(" ", "\u00a0 ")]


class Typed(NamedTuple):
    model: object
    table: Table
    texts: pd.DataFrame  # the inputs as they stand in the file
    values: pd.DataFrame  # the same as a spreadsheet holds them: with numbers and booleans
    page: pd.DataFrame


def fitted(texts, model, separator=",", **reading):
    """The model as it comes out of its file, the table, and the page's predictions."""
    table = read_table(texts.to_csv(index=False, sep=separator).encode(), "table.csv")
    roles = guess_roles(table, target="outcome", **{"gaps": True, "categories": True} | reading)
    model = model_from_bytes(fit_dataset(build_dataset(table, roles), model).file_bytes())
    return model, table, predict_table(model, table, details=False)[0]


def _numbers(rng, comma, styles, low, high, digits):
    """Each column is made of a hidden share, and gives its texts and its values."""

    def column(share):
        values = (low + (high - low) * share).round(digits).tolist()
        texts = [styles[rng.integers(len(styles))](value) for value in values]
        return [text.translate(str.maketrans(".,", ",.")) if comma else text for text in texts], values

    return column


def _words(rng, words, values=None):
    def column(share):
        places = (share * len(words)).astype(int)
        texts = [_SPELLINGS[rng.integers(len(_SPELLINGS))](words[place]) for place in places]
        return texts, [values[place] for place in places] if values else list(texts)

    return column


def _kinds(rng, comma):
    def owed(value):
        return f"({-value:,.2f})" if value < 0 else f"{value:,.2f}"

    def spaced(value):
        return f"{value:,.1f}".replace(",", rng.choice([" ", "\u202f", "'"])).replace("-", "−")

    def times(share):
        seconds = (200 + 5000 * share).round(1)
        return [clock(each).replace(".", "," if comma else ".") for each in seconds], (seconds / 86_400).tolist()

    return {
        "income": _numbers(
            rng, comma, ["${:,.0f}".format, "{:,.0f} €".format, "£ {:.0f}".format, "{:,.0f}".format], 500, 2e6, 0
        ),
        "use": _numbers(rng, comma, ["{:.1%}".format, lambda value: f"{100 * value:.1f} %"], -0.2, 1.3, 3),
        "balance": _numbers(rng, comma, [owed, spaced, "{:+}".format], -5000, 9000, 1),
        "größe": _numbers(rng, comma, ["{:.3f}".format], 0.5, 9, 3),
        "dose": _numbers(rng, comma, ["{:.4E}".format], 1e-4, 9e-3, 7),
        "mark": _numbers(rng, comma, ["{:.1f}".format, "{:g}".format, "\u00a0{:g}\t".format], 1, 9, 1),
        "mass": _numbers(rng, comma, ["{:,.1f} kg".format, "{:.1f}kg".format, "{:g}".format], 2, 3000, 1),
        "taste": _numbers(rng, comma, ["{:g}/10".format], 5.5, 10.4, 0),
        "lap": times,
        "owns": _words(rng, [["no", "yes"], ["Nein", "Ja"], ["False", "True"]][rng.integers(3)], [False, True]),
        "plan": _words(rng, ["Basic", "Plus one", "=A*", "O'Neil"]),
        "город": _words(rng, ["Москва", "Äpfel und Öl", "Οδός", "東京"]),
        "service": _words(rng, ["poor", "fair", "good"]),
        "batch": _words(rng, ["7", "010", "2,5" if comma else "2.5"], [7, 10, 2.5]),
    }


@cache
def typed(seed):
    """Odd seeds have a decimal comma, and one seed in three is a table of criteria."""
    rng, comma, criteria = np.random.default_rng(seed), seed % 2 == 1, seed % 3 == 2
    kinds = _kinds(rng, comma)
    # Each six seeds deal out every kind with either decimal mark.
    dealt = np.random.default_rng(seed // 6).permutation(list(kinds)).tolist()
    names = np.roll(dealt, 7 * (seed // 3)).tolist()[: 2 if criteria else 7]
    measures, context = names[:-2], names[-2:]
    units, orders = {name: unit for name, unit in (("mass", "kg"), ("taste", "/10")) if name in names}, {}
    if criteria:
        mark = ["taste", "service", "mark", "use", "balance"][seed // 3 % 5]
        measures, kinds = list("abcd"), kinds | dict.fromkeys("abcd", kinds[mark])
        for name in measures:
            units |= {name: "/10"} if mark == "taste" else {}
            orders |= {name: ["poor", "fair", "good"]} if mark == "service" else {}
    names, code = measures + context, "-99,9" if comma else "-99.9"
    texts, values, score = {}, {}, rng.normal(0, 0.1, ROWS)
    for name in names:
        share = rng.random(ROWS)
        score += share
        texts[name], values[name] = kinds[name](share)
        # Half of the columns stay clean, so that a database gives them a type.
        for row in rng.choice(ROWS, 5 * rng.integers(2), replace=False):
            texts[name][row] = values[name][row] = str(rng.choice(_GAPS))
        for row in rng.choice(ROWS, 3 * (name != "lap") * rng.integers(2), replace=False):
            texts[name][row], values[name][row] = code, -99.9
    texts, values = pd.DataFrame(texts), pd.DataFrame(values, dtype=object)
    for name in [name for name in names if isinstance(kinds[name](np.zeros(1))[1][0], float)][:1]:
        texts.loc[20, name] = values.loc[20, name] = str(rng.choice(["1-2", "4?", "1,23,4", "12 34", "$", "7/100"]))
    if orders:
        texts.loc[21, "a"] = values.loc[21, "a"] = "superb"
    outcome = [
        [f"{each:.2f}".replace(".", "," if comma else ".") for each in np.exp(score / 2)],
        np.where(score > np.median(score), "yes", "no"),
        pd.qcut(score, 3, labels=["low", "medium", "high"]),
    ][rng.integers(3)]
    operator = ["wowa", "choquet", "mean", "owa"][seed // 3 % 4]
    model, table, page = fitted(
        texts.assign(outcome=outcome),
        CriteriaRegressor(operator, intervals=False) if criteria else CalibratedMean(n_knots=1, intervals=False),
        ";" if comma else ",",
        layout="criteria" if criteria else "measures",
        columns=measures,
        context=context,
        decimal="," if comma else ".",
        missing=[("", code)],
        times=["lap"] * ("lap" in names),
        units=units,
        orders=orders,
        as_category=["batch"] * ("batch" in names),
    )
    return Typed(model, table, texts, values, page)
