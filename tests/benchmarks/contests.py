"""Contests of many sides, and matches as they are played, beside their rivals."""

import json
import subprocess
import time
import warnings
from itertools import combinations, pairwise
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
from scipy.optimize import minimize
from scipy.special import expit, log_expit, xlogy

from ltacore import DataWarning, MatchOWA, compare, read_data, verdict
from ltacore.evaluation.match_baselines import elo, ridge, rows_of_matches
from ltacore.paths import DATA
from tests.benchmarks.figure import Figure
from tests.matches.leagues import simulate_heats, simulate_seeded

SEEDS, SPLITS = 20, 4
PENALTIES = (0.1, 0.3, 1, 3, 10, 30, 100)
NOISE = 0.5


def run(data):
    with warnings.catch_warnings(action="ignore", category=DataWarning):
        for part in (races, votes, internationals, lizards) if data else ():
            yield from part(data)
        for part in (heats, seeds, many_contests):
            yield from part()


def peers(tasks):
    with TemporaryDirectory() as folder:
        (Path(folder) / "tasks.json").write_text(json.dumps([{"settings": {}} | task for task in tasks]))
        command = [
            "uv",
            "run",
            "--quiet",
            "--no-project",
            "--isolated",
            "--with",
            "trueskill==0.4.5,openskill",
            "python",
        ]
        script = Path(__file__).resolve().with_name("rating_peers.py")
        subprocess.run([*command, script, "tasks.json", "results.json"], check=True, cwd=folder)
        return json.loads((Path(folder) / "results.json").read_text())


def log_loss(y, chances):
    chances = np.clip(chances, 1e-6, 1 - 1e-6)
    return -(xlogy(y, chances) + xlogy(1 - np.asarray(y), 1 - chances))


def ridge_scores(orders, count, kind, penalty):
    """From members' numbers in their order of finish. It shares no code with the product."""
    by_size = [np.array([order for order in orders if len(order) == size]) for size in set(map(len, orders))]

    def objective(scores):
        total, gradient = penalty * scores @ scores / 2, penalty * scores
        for order in by_size:
            if kind == "pairs":
                better, other = (order[:, at].ravel() for at in np.triu_indices(order.shape[1], 1))
                leads, weight = scores[better] - scores[other], 2 / order.shape[1]
                total -= weight * log_expit(leads).sum()
                upsets = weight * expit(-leads)
                gradient += np.bincount(other, upsets, count) - np.bincount(better, upsets, count)
                continue
            sign, picked = (1, order[:, ::-1]) if kind == "Plackett–Luce" else (-1, order)
            strengths = np.exp(sign * scores[picked])
            sums = strengths.cumsum(axis=1)
            total += np.log(sums / strengths).sum()
            slopes = strengths * (1 / sums)[:, ::-1].cumsum(axis=1)[:, ::-1] - 1
            gradient += sign * np.bincount(picked.ravel(), slopes.ravel(), count)
        return total, gradient

    return minimize(objective, np.zeros(count), jac=True, method="L-BFGS-B").x


def tuned_scores(orders, count, kind):
    cut = len(orders) * 3 // 4
    late = np.array([pair for order in orders[cut:] for pair in combinations(order, 2)])
    fits = {penalty: ridge_scores(orders[:cut], count, kind, penalty)[late] @ [1, -1] for penalty in PENALTIES}
    return ridge_scores(orders, count, kind, max(fits, key=lambda penalty: log_expit(fits[penalty]).sum()))


def races(data):
    """The later half in four stretches. Non-finishers keep the order in which their table lists them."""
    folder = data / "contests"
    seasons = pd.concat([pd.read_csv(folder / f"f1-{year}.csv") for year in (2023, 2024)])
    for name, table in {"nascar": folder / "nascar.csv", "f1": seasons, "beans": folder / "beans.csv"}.items():
        read = read_data(table)
        orders = [
            read.names.get_indexer(np.ravel(x)[np.argsort(y, kind="stable")]).tolist()
            for x, y in zip(read.X, read.y, strict=True)
        ]
        if name == "beans":  # which stand by season
            orders = [orders[at] for at in np.random.default_rng(0).permutation(len(orders))]
        chances, tasks, cuts = {}, [], np.linspace(len(orders) // 2, len(orders), SPLITS + 1).astype(int)
        for start, end in pairwise(cuts):
            pairs, train = [pair for order in orders[start:end] for pair in combinations(order, 2)], orders[:start]
            places = [list(range(len(order))) for order in train]
            found = {"ours": MatchOWA().fit(train, places=places).predict(pairs), "a coin": np.full(len(pairs), 0.5)}
            for kind in ("Plackett–Luce", "from the last place up", "pairs"):
                found[kind] = expit(tuned_scores(train, len(read.names), kind)[np.array(pairs)] @ [1, -1])
            chances = {method: [*chances.get(method, ()), *each] for method, each in found.items()}
            task = {
                "contests": [(*each, 0) for each in zip(train, places, strict=True)],
                "new": [(*p, 0) for p in pairs],
            }
            tasks += [task | {"system": system} for system in ("TrueSkill", "OpenSkill")]
        answers = peers(tasks)
        for at, system in enumerate(("TrueSkill", "OpenSkill")):
            chances[system] = np.concatenate([each["chances"] for each in answers[at::2]])
        contests = np.concatenate(
            [[at] * (len(each) * (len(each) - 1) // 2) for at, each in enumerate(orders[cuts[0] :])]
        )
        losses = pd.DataFrame({method: log_loss(1, each) for method, each in chances.items()}).groupby(contests).mean()
        means, best = losses.mean(), losses.mean().drop("ours").idxmin()
        behind, detail = losses["ours"] - losses[best], ", ".join(f"{key} {mean:.4f}" for key, mean in means.items())
        yield Figure(
            f"{name}: paired standard errors behind the best rival", behind.mean() / behind.sem(), None, 1, detail
        )
        yield Figure(
            f"{name}: log-loss less TrueSkill's or OpenSkill's", means["ours"] - means.iloc[-2:].min(), None, 0
        )


def votes(data):
    table = pd.read_csv(data / "matches" / "llm-votes.csv")
    matches, y = (
        list(zip(table["left"], table["right"], strict=True)),
        table["winner"].map({"left": 1, "tie": 0.5, "right": 0}).to_numpy(),
    )
    rows, folds, ours, theirs = (
        rows_of_matches(MatchOWA(), matches, y, None, None, None, None),
        pd.factorize(table["prompt"])[0] % 5,
        [],
        [],
    )
    for fold in range(5):
        train, test = rows.take(np.flatnonzero(folds != fold)), rows.take(np.flatnonzero(folds == fold))
        ours += [*log_loss(test.y, MatchOWA().fit(train.X, train.y).predict(test.X))]
        theirs += [*log_loss(test.y, ridge(train)(test))]
    detail = f"ours {np.mean(ours):.4f}, ridge {np.mean(theirs):.4f}"
    yield Figure(
        "llm-votes, by prompt: log-loss less a tuned Bradley–Terry ridge's",
        np.mean(ours) - np.mean(theirs),
        None,
        0.002,
        detail,
    )


def internationals(data):
    """Who won, with a draw as half a win. TrueSkill gets a home advantage and its τ from the third quarter."""
    read = read_data(data / "matches" / "internationals.csv", result="wins")
    rows, cut = rows_of_matches(MatchOWA(), read.X, read.y, None, read.context, None, read.time), len(read.y) * 3 // 4
    train, test = rows.take(np.arange(cut)), rows.take(np.arange(cut, len(rows)))
    model = MatchOWA().fit(train.X, train.y, time=train.time, context=train.context)
    losses = {"ours": log_loss(test.y, model.predict(test.X, test.time, context=test.context)).mean()}
    losses |= {name: log_loss(test.y, method(train)(test)).mean() for name, method in (("Elo", elo), ("ridge", ridge))}
    names, hosted = np.array(read.X)[:, :, 0].tolist(), (read.context["neutral"] == "FALSE").tolist()

    def trueskill(start, end, choices):
        tasks = [
            {
                "system": "TrueSkill",
                "settings": {"tau": tau, "draw_probability": 0.25},
                "contests": [(names[at], [1 - read.y[at], read.y[at]], home * hosted[at]) for at in range(start)],
                "new": [(*names[at], home * hosted[at]) for at in range(start, end)],
            }
            for tau, home in choices
        ]
        return [log_loss(read.y[start:end], each["chances"]).mean() for each in peers(tasks)]

    choices = [(25 / 300, 2), (0.3, 2)]
    [losses["TrueSkill"]] = trueskill(cut, len(rows), [choices[np.argmin(trueskill(len(rows) // 2, cut, choices))]])
    detail = ", ".join(f"{method} {loss:.4f}" for method, loss in losses.items())
    lead = losses["ours"] - min(losses["Elo"], losses["TrueSkill"])
    yield Figure("internationals, last quarter: log-loss less Elo's or TrueSkill's", lead, None, 0, detail)
    yield Figure(
        "internationals: the advantage is claimed",
        verdict(model).claims["advantage"],
        1,
        None,
        f"{model.advantage_:.2f}",
    )


def lizards(data):
    """For newcomers, each fold holds out every contest of a fifth of the animals."""
    read = read_data(data / "matches" / "lizards.csv")
    described = pd.read_csv(data / "matches" / "lizards-properties.csv", index_col=0).drop(columns="id")
    pairs = np.array(read.X)[:, :, 0]
    folds = read.names.get_indexer(pairs.ravel()).reshape(-1, 2) % 5
    for name, properties in (("without", None), ("with", described)):
        model, chances = MatchOWA(properties=properties), []
        losses = compare(model, read.X, read.y).summary()["log-loss"]
        yield Figure(f"lizards, {name} properties", losses.iloc[0], detail=f"ridge {losses['Logistic ridge']:.4f}")
        for held in ((folds == fold).any(axis=1) for fold in range(5)):
            chances += [*model.fit(pairs[~held].tolist(), read.y[~held]).predict(pairs[held].tolist())]
        yield Figure(f"lizards, {name} properties, against newcomers", log_loss(1, chances).mean())


def heats():
    """The truth is put in log-odds by the factor 1.702 that takes a normal distribution to the logistic."""
    covered = []
    for name, worth in (("minimum", np.min), ("mean", np.mean)):
        leans = []
        for seed in range(SEEDS):
            crews, shown, scores = simulate_heats(seed, worth, noise=NOISE)
            model = MatchOWA().fit(crews, places=-shown)
            truth, ends = (scores - scores.mean()) * 1.702 / (NOISE * 2**0.5), model.score_intervals()
            leans.append(verdict(model).claims["lean"])
            covered.append(truth.between(ends["low"], ends["high"]).mean())
        if worth is np.min:
            yield Figure("heats: a true minimum is found", np.mean([lean == "weaker" for lean in leans]), 0.9)
        else:
            yield Figure("heats: a false lean is claimed", np.mean([lean is not None for lean in leans]), None, 0.1)
        yield Figure(f"heats, under a {name}: scores within their 90% intervals", np.mean(covered[-SEEDS:]), 0.8, 0.97)


def seeds():
    for doubt in (0.0, 1.0):
        claims = [
            verdict(MatchOWA().fit(*simulate_seeded(seed, doubt=doubt))).claims["advantage"] for seed in range(SEEDS)
        ]
        yield Figure(f"seeds that miss the scores by {doubt:g}: a false advantage", np.mean(claims), None, 0.1)
    league = read_data(DATA / "league.csv")
    model = MatchOWA().fit(league.X, league.y, time=league.time)
    yield Figure(
        "league: the advantage is claimed", verdict(model).claims["advantage"], 1, None, f"{model.advantage_:.2f}"
    )


def many_contests():
    """TrueSkill's pass takes as long for each contest, so it is timed on a twentieth of them."""
    import resource

    rng = np.random.default_rng(0)
    scores, fields = rng.standard_normal(2000), np.array([rng.choice(2000, 20, replace=False) for _ in range(20_000)])
    places = (-scores[fields] - rng.standard_normal(fields.shape)).argsort().argsort().tolist()
    start = time.process_time()
    model = MatchOWA().fit(fields.tolist(), places=places)
    ours, contests = time.process_time() - start, [(*each, 0) for each in zip(fields.tolist(), places, strict=True)]
    theirs = 20 * peers([{"system": "TrueSkill", "contests": contests[:1000], "new": []}])[0]["seconds"]
    agreement = np.corrcoef(model.scores_, scores[model.scores_.index.astype(int)])[0, 1]
    detail = f"{ours:.0f} s against {theirs:.0f} s; correlation with the truth {agreement:.3f}"
    yield Figure("20,000 contests of 20: processor time over one pass of TrueSkill", ours / theirs, None, 1, detail)
    yield Figure(
        "the process's peak memory so far, in GB", resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6, None, 2
    )
