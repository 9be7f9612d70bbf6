"""Preferences: how fast chosen answers find an expert's order, whether the doubt is honest, real tables, and speed."""

import subprocess
import time

import numpy as np
import pandas as pd

from ltacore import CalibratedMean, CriteriaRegressor, read_data, verdict
from ltacore.core.answers import Answers
from ltacore.evaluation.answer_checks import LITTLE, expected_change, logistic_slopes, standardised
from tests.benchmarks.dashboard import press
from tests.benchmarks.figure import Figure
from tests.browser import driver
from tests.experts import agreement, at_random, interview, of_criteria, of_measures

SEEDS = range(20)
STOPS = (0, 10, 20, 40, 80)
TABLES = {"houses.csv": "price", "auto-mpg.csv": "mpg", "esl.tsv": "target"}


def run(data):
    yield from chosen_answers()
    yield from an_ignored_measure()
    if data:
        yield from real_tables(data / "measures")
    yield from both_must_be_good()
    yield from speed()
    yield from on_the_page()


def rising():
    return CalibratedMean(directions="rising")


def logistic_scores(frame, answers):
    design = standardised(frame)
    return design @ logistic_slopes(design, Answers.of(answers, frame.index))


def chosen_answers():
    found, rivals = [], []
    for seed in SEEDS:
        (frame, worth, weights, rng), model, earlier = of_measures(seed), rising(), None
        for answers in interview(model, frame, worth, STOPS[-1], rng, at_once=5, singly=20):
            if len(answers) % 10:
                continue
            ranks, true, scores = model.ranking(frame), worth.rank(ascending=False), model.predict(frame)
            low, high = model.weight_intervals().to_numpy().T
            if earlier is not None:
                found[-1]["turned"] = (1 - agreement(scores, earlier)) / 2
            row = {"answers": len(answers), "tau": agreement(scores, worth), "expected": expected_change(model, frame)}
            row["ranks"] = true[ranks.index].between(ranks["low"], ranks["high"]).mean()
            found.append(row | {"weights": weights.between(low, high).mean()})
            earlier = scores
        for count in (20, 50, 80):
            answers = at_random(worth, count, rng)
            own, rival = rising().fit_preferences(frame, answers).predict(frame), logistic_scores(frame, answers)
            rivals.append({"answers": count, "own": agreement(own, worth), "logistic": agreement(rival, worth)})
    found = pd.DataFrame(found)
    means, random = found.groupby("answers").mean(), pd.DataFrame(rivals).groupby("answers").mean()
    for count in STOPS:
        yield Figure(f"τ after {count} chosen answers", means.tau[count], {20: 0.86, 80: 0.92}.get(count))
        for part in ("ranks", "weights"):
            yield Figure(f"  90% intervals cover the true {part}", means[part][count], 0.8, 0.97)
    for count, row in random.iterrows():
        yield Figure(f"τ after {count} random answers", row.own, detail=f"logistic regression {row.logistic:.3f}")
    yield Figure("τ after 20 chosen answers, less that after 50 random ones", means.tau[20] - random.own[50], 0)
    for title, rows in found.dropna().groupby(np.where(found.dropna().expected < LITTLE, "little", "more")):
        detail = f"expected {rows.expected.mean():.3f}, in {len(rows)} cases"
        yield Figure(
            f"Pairs that ten more answers turn, where the page says {title}", rows.turned.mean(), detail=detail
        )


def an_ignored_measure():
    claimed, others = [], []
    for seed in SEEDS:
        (frame, worth, _, rng), model = of_measures(100 + seed, ignored=1), rising()
        for answers in interview(model, frame, worth, 80, rng, at_once=10):
            if len(answers) in (20, 40, 80):
                names = verdict(model).claims["measures"]
                claimed.append("m4" in names)
                others.append((len(names) - claimed[-1]) / 4)
    detail = f"each of the others in {np.mean(others):.0%}"
    yield Figure("An ignored measure is claimed, after 20, 40 or 80 answers", np.mean(claimed), None, 0.1, detail)


def real_tables(folder):
    gains = []
    for name, target in TABLES.items():
        data, taus = read_data(folder / name, target, categories=True), []
        for seed in range(10):
            rng = np.random.default_rng(seed)
            train, test = np.array_split(rng.permutation(len(data.y)), 2)
            pairs = (pair for pair in (rng.choice(train, 2) for _ in range(1000)) if np.ptp(data.y[pair]))
            answers = [sorted(next(pairs), key=lambda row: -data.y[row]) for _ in range(200)]
            own = CalibratedMean().fit_preferences(data.X.iloc[train], answers).new_rows(data.X).eta
            taus.append([agreement(each[test], data.y[test]) for each in (own, logistic_scores(data.X, answers))])
        own, rival = np.mean(taus, axis=0)
        gains.append(own - rival)
        yield Figure(f"{name}: held-out τ from 200 random pairs", own, detail=f"logistic regression {rival:.3f}")
    yield Figure("τ above logistic regression, as a mean over the three", np.mean(gains), 0)


def both_must_be_good():
    for truly in (True, False):
        found = []
        for seed in SEEDS:
            (marks, worth, rng), model = of_criteria(seed, truly), CriteriaRegressor()
            *_, _ = interview(model, marks, worth, 150, rng, at_once=10)
            found.append(("“a” and “b” must both be good" if truly else "must both be good") in str(verdict(model)))
        title = f"“Both must be good” after 150 chosen answers, of {'a minimum' if truly else 'a weighted mean'}"
        yield Figure(title, np.mean(found), *((0.8, None) if truly else (None, 0.1)))


def speed():
    def seconds(work):
        start = time.process_time()
        work()
        return time.process_time() - start

    frame, worth, _, rng = of_measures(0, rows=100_000, count=10)
    answers, model = at_random(worth, 40, rng), rising()
    fit = min(seconds(lambda: model.fit_preferences(frame, answers)) for _ in range(3))
    choosing = seconds(lambda: model.next_questions(frame))
    yield Figure("Choosing a question among 100,000 rows / a fit", choosing / fit, None, 10, f"{choosing:.2f} s")


def on_the_page():
    """On the same 500 rows of 10 measures with and without their outcome."""
    frame, worth, _, _ = of_measures(0, rows=500, count=10)
    with driver.server(stderr=subprocess.DEVNULL) as (url, _), driver.chromium() as browser:
        sliding, asking = pages = driver.new_page(browser), driver.new_page(browser)
        for page in pages:
            driver.visit(page, f"{url}/measures?example=projects")
            driver.upload(page, "rows.csv", frame.assign(outcome=worth).round(3).to_csv(index_label="name"))
        driver.tab(asking, "Data")
        asking.get_by_role("combobox", name="Outcome", exact=True).fill("(none)")
        asking.keyboard.press("Enter")
        driver.settled(asking)
        driver.tab(asking, "Model")
        slider, button = (
            sliding.get_by_role("slider", name="Smoothness"),
            asking.get_by_role("button", name="A is better"),
        )
        delays = []
        for _ in range(9):
            for page, control, key in ((sliding, slider, "ArrowLeft"), (asking, button, "Enter")):
                delays.append(press(page, control, key))
                driver.settle(page)
        moved, answered = np.median(delays[::2]), np.median(delays[1::2])
        yield Figure("An answer / a slider", answered / moved, None, 2, f"{answered:.0f} ms, {moved:.0f} ms")
