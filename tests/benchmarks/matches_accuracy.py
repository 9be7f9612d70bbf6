"""The match model beside a tuned logistic ridge and TrueSkill, on real tables and on simulated truths."""

import json
import subprocess
import warnings
from itertools import product
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from scipy.special import expit
from sklearn.metrics import log_loss

from ltacore import DataWarning, MatchOWA, read_data, verdict
from ltacore.evaluation.match_baselines import elo, ridge, rows_of_matches
from tests.benchmarks.figure import Figure
from tests.matches.leagues import simulate_matches

SEEDS = 10
# The scores' prior deviation is 25/3 throughout, so β sets how much of a result is luck, and τ how fast form changes.
TUNED = [{"beta": beta, "tau": tau} for beta, tau in product((4, 7, 11), (0.15, 0.4, 0.8))]


def run(data):
    with warnings.catch_warnings(action="ignore", category=DataWarning):
        yield from real_tables(data) if data else ()
        yield from leans()
        yield from sums()
        yield from changing_form()


def trueskill(matches, y, new, settings=({},)):
    """The chances in the new matches, and the processor time of one pass."""
    task = {"matches": matches, "results": list(map(int, y)), "new": new, "settings": settings}
    with TemporaryDirectory() as folder:
        (Path(folder) / "tasks.json").write_text(json.dumps([task]))
        command = ["uv", "run", "--quiet", "--no-project", "--isolated", "--with", "trueskill==0.4.5", "python"]
        script = Path(__file__).resolve().with_name("trueskill_peer.py")
        subprocess.run([*command, script, "tasks.json", "results.json"], check=True, cwd=folder)
        [answer] = json.loads((Path(folder) / "results.json").read_text())
    return np.array(answer["chances"]), answer["seconds"]


def last_quarter(matches, y, time, settings):
    """Each method's log-loss on the last quarter of the rows, after training on the rest."""
    cut = len(y) * 3 // 4
    early, late = (None, None) if time is None else np.split(time, [cut])
    model = MatchOWA().fit(matches[:cut], y[:cut], time=early)
    losses = {"ours": log_loss(y[cut:], model.predict(matches[cut:], late), labels=[0, 1])}
    losses["TrueSkill"] = log_loss(
        y[cut:], trueskill(matches[:cut], y[:cut], matches[cut:], settings)[0], labels=[0, 1]
    )
    rows = rows_of_matches(model, matches, y, None, None, None, np.arange(len(y)))
    train, test = rows.take(np.arange(cut)), rows.take(np.arange(cut, len(y)))
    return losses | {name: log_loss(test.y, method(train)(test)) for name, method in (("ridge", ridge), ("Elo", elo))}


def beside(losses):
    return ", ".join(f"{name} {loss:.4f}" for name, loss in losses.items())


def real_tables(data):
    found = []
    for name in ("tennis-doubles", "hockey-goals", "dota"):
        table = read_data(data / "matches" / f"{name}.csv")
        found.append(losses := last_quarter(table.X, table.y, table.time, [{}]))
        gap = losses["ours"] - min(losses["ridge"], losses["TrueSkill"])
        yield Figure(f"{name}: log-loss above the better peer's", gap, at_most=0.002, detail=beside(losses))
    means = {name: np.mean([losses[name] for losses in found]) for name in found[0]}
    gap = means["ours"] - min(means["ridge"], means["TrueSkill"])
    yield Figure("The three tables: mean log-loss above the better peer's", gap, at_most=0, detail=beside(means))


def against_the_ridge(seed, **truth):
    """A fit to 2,000 matches, its league, and its error and the ridge's in the true chances of 1,000 others."""
    league = simulate_matches(seed, n_matches=3000, **truth)
    model, chances = MatchOWA().fit(league.matches[:2000], league.y[:2000]), expit(league.lead[2000:])
    rows = rows_of_matches(model, league.matches, league.y, None, None, None, None)
    predictions = model.predict(league.matches[2000:]), ridge(rows.take(np.arange(2000)))(rows.take(np.r_[2000:3000]))
    return model, league, [np.abs(each - chances).mean() for each in predictions]


def error_ratio(fits):
    ours, theirs = np.mean([errors for _, _, errors in fits], axis=0)
    return ours / theirs, f"{ours:.4f} against {theirs:.4f}"


def leans():
    for name, worth, lean in (("minimum", np.min, "weaker"), ("maximum", np.max, "stronger")):
        fits = [against_the_ridge(seed, worth=worth) for seed in range(SEEDS)]
        found = np.mean([verdict(model).claims["lean"] == lean for model, _, _ in fits])
        yield Figure(f"A side worth its {name}: the lean is found", found, at_least=0.9)
        ratio, detail = error_ratio(fits)
        yield Figure(f"A side worth its {name}: error / the ridge's", ratio, at_most=0.65, detail=detail)


def sums():
    for name, sizes in (("3 against 3", (3,)), ("2 to 4 a side", (2, 3, 4))):
        fits = [against_the_ridge(seed, worth=np.sum, sizes=sizes) for seed in range(100, 100 + SEEDS)]
        claimed = np.mean([verdict(model).claims["lean"] is not None for model, _, _ in fits])
        yield Figure(f"A true sum, {name}: a lean is claimed", claimed, at_most=0.1)
        ratio, detail = error_ratio(fits)
        yield Figure(f"A true sum, {name}: error / the ridge's", ratio, at_most=1.05, detail=detail)
        covered = []
        for model, league, _ in fits:
            # A score is the worth of a whole side of that member's equals.
            truth, intervals = model.typical_size_ * (league.scores - league.scores.mean()), model.score_intervals()
            covered.append(truth.between(intervals["low"], intervals["high"]).mean())
        yield Figure(f"A true sum, {name}: 90% intervals cover the scores", np.mean(covered), 0.8, 0.97)


def changing_form():
    leagues = [simulate_matches(seed, np.sum, drift=1.0, newcomers=40) for seed in range(SEEDS // 2)]
    found = [last_quarter(league.matches, league.y, league.time, TUNED) for league in leagues]
    means = {method: np.mean([losses[method] for losses in found]) for method in found[0]}
    wins = sum(losses["ours"] < losses["TrueSkill"] for losses in found)
    gap, detail = means["ours"] - means["TrueSkill"], f"{beside(means)}; lower in {wins} of {len(found)}"
    yield Figure("Drifting form and newcomers: log-loss above tuned TrueSkill's", gap, at_most=0, detail=detail)
