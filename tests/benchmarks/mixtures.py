"""Pair effects against a forest and a Gaussian process, false and planted pairs, and the worth of suggestions."""

import time
import warnings
from itertools import combinations

import numpy as np
import pandas as pd
from sklearn.ensemble import RandomForestRegressor
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import RBF, WhiteKernel
from sklearn.metrics import r2_score
from sklearn.model_selection import GroupKFold

from ltacore import LatentOWA, verdict
from ltacore.bags.container import as_bags
from tests.bags.tables import bed, planted, slow_owa
from tests.benchmarks.figure import Figure

SEEDS = range(40)
LINKS = {"mean": lambda x: x, "weak": lambda x: 1 - (1 - x) ** 2}
TUNING_BAGS = 200  # the Gaussian process tunes its lengths on so many bags, and then predicts from all


def run(data):
    warnings.simplefilter("ignore")
    if data:
        yield from real_tables(data)
        yield from campaigns(data)
    yield from planted_pairs()
    yield from no_pairs()
    yield from learning()


def quick():
    return LatentOWA().for_folds()


def table_of(data, name):
    """The 0/1 columns and the outcome, without empty bags."""
    table = pd.read_csv(data / "bags" / f"{name}.csv")
    table = table[table.iloc[:, :-1].any(axis=1)]
    return table.iloc[:, :-1], table.iloc[:, -1]


def bags_of(held):
    return as_bags([held.columns[row > 0].tolist() for row in held.to_numpy()])


def process_predictions(held, y, new):
    """A length for each member. Repeats are averaged, since its cost grows with the cube of the rows."""
    means = y.groupby([held[name] for name in held]).mean()
    X, some = np.array(means.index.tolist()), np.random.default_rng(0).permutation(len(means))[:TUNING_BAGS]
    kernel = 1.0 * RBF(np.full(held.shape[1], 2.0), (0.1, 100)) + WhiteKernel(0.2)
    tuned = GaussianProcessRegressor(kernel, normalize_y=True).fit(X[some], means.iloc[some]).kernel_
    return GaussianProcessRegressor(tuned, normalize_y=True, optimizer=None).fit(X, means).predict(new.to_numpy())


def real_tables(data):
    scores = {}
    for name in ("starch", "biomass", "butyrate", "microbes"):
        held, y = table_of(data, name)
        if len(y) > 4000:
            held, y = held.sample(4000, random_state=0), y.sample(4000, random_state=0)
        bags, predicted = bags_of(held), np.zeros((4, len(y)))
        for train, test in GroupKFold(5, shuffle=True, random_state=2).split(held, y, bags.identities):
            for row, synergy in enumerate(("auto", False)):
                model = quick().set_params(synergy=synergy).fit(bags.take(train), y.iloc[train])
                predicted[row, test] = model.predict(bags.take(test))
            forest = RandomForestRegressor(random_state=0).fit(held.iloc[train], y.iloc[train])
            predicted[2, test] = forest.predict(held.iloc[test])
            predicted[3, test] = process_predictions(held.iloc[train], y.iloc[train], held.iloc[test])
        scores[name] = ours, plain, forest, process = [r2_score(y, each) for each in predicted]
        detail = f"no pairs {plain:.3f}, forest {forest:.3f}, Gaussian process {process:.3f}"
        yield Figure(f"{name}: held-out R²", ours, at_least=round(forest - 0.02, 3), detail=detail)
    ours, plain, forest, process = np.mean(list(scores.values()), axis=0)
    detail = f"no pairs {plain:.3f}, forest {forest:.3f}, Gaussian process {process:.3f}"
    yield Figure("Mean R² of the four", ours, at_least=0.77, detail=detail)


def by_model(held, bags, y, tested):
    """On so few rows `suggest` refits a default model with these settings, so this only spares the first fit."""
    model = quick().set_params(synergy=True, size_terms=True)
    return model.fit(bags.take(tested), y[tested]).suggest(10, bags).index


def by_forest(held, bags, y, tested):
    trees = RandomForestRegressor(random_state=0).fit(held[tested], y[tested]).estimators_
    predicted = np.array([tree.predict(held) for tree in trees])
    hope = predicted.mean(axis=0) + predicted.std(axis=0)
    hope[tested] = -np.inf
    return np.argsort(-hope)[:10]


def campaigns(data, seeds=range(20)):
    """30 random bags, and then five rounds of ten. Repeats are averaged."""
    for name in ("butyrate", "microbes"):
        held, y = table_of(data, name)
        means = y.groupby([held[column] for column in held]).mean()
        held, y = means.index.to_frame(index=False), means.to_numpy()
        bags, top, found = bags_of(held), y >= np.quantile(y, 0.95), []
        for seed in seeds:
            first = np.random.default_rng(seed).choice(len(y), 30, replace=False)
            found.append([50 * np.delete(top, first).mean()])
            for choose in (by_model, by_forest):
                tested = first
                for _ in range(5):
                    tested = np.r_[tested, choose(held.to_numpy(), bags, y, tested)]
                found[-1].append(top[tested[30:]].sum())
        chance, ours, forest = np.mean(found, axis=0)
        yield Figure(
            f"{name}: top bags found, over a forest's", ours / forest, 0.95, detail=f"{ours:.1f} and {forest:.1f}"
        )
        yield Figure(f"{name}: top bags found, over chance", ours / chance, 5, detail=f"chance {chance:.1f}")


def planted_pairs(effects=(1.0, 0.6)):
    for effect in effects:
        runs = []
        for seed in SEEDS:
            bags, y, pairs = planted(seed, effects=(effect, -effect, effect))
            model = quick().fit(bags, y)
            clearest = set(model.synergies().head(3)[["first", "second"]].itertuples(index=False, name=None))
            claims = verdict(model).claims
            seen = min(sum(set(pair) <= set(bag) for bag in bags) for pair in pairs) >= 3
            runs.append([clearest == set(pairs), bool(claims["lean"]), bool(set(claims["pairs"]) - set(pairs)), seen])
        found, lean, false, seen = np.transpose(runs)
        target, name = effect == 1, f"Three planted pairs of ±{effect}"
        detail = f"{found[seen].mean():.2f} of the {seen.sum()} runs in which each is in three bags or more"
        yield Figure(f"{name}: they are the three clearest", found.mean(), 0.8 if target else None, detail=detail)
        yield Figure(f"{name}: a lean is claimed", lean.mean(), at_most=0.2)
        yield Figure(f"{name}: another pair is claimed", false.mean(), at_most=0.1)


def true_outcomes(bags, scores, link):
    return np.array([slow_owa([scores[name] for name in bag], [1] * len(bag), LINKS[link]) for bag in bags])


def no_pairs():
    for link in LINKS:
        runs = []
        for seed in SEEDS:
            (bags, y, scores, _), new, row = bed(seed, link), bed(1000 + seed)[0], []
            for synergy in ("auto", False):
                start, model = time.process_time(), quick().set_params(synergy=synergy).fit(bags, y)
                seconds, claims = time.process_time() - start, verdict(model).claims
                error = np.abs(model.predict(new) - true_outcomes(new, scores, link)).mean()
                row.append([model.settings_["synergy"], bool(claims["pairs"]), bool(claims["lean"]), error, seconds])
            runs.append(row)
        (taken, claimed, lean, error, seconds), plain = np.mean(runs, axis=0)
        yield Figure(
            f"No pairs, {link}: a pair is claimed", claimed, at_most=0.1, detail=f"pairs joined in {taken:.2f}"
        )
        yield Figure(f"No pairs, {link}: error over that with synergy=False", error / plain[3], at_most=1.03)
        yield Figure(f"No pairs, {link}: time of a fold's fit over the same", seconds / plain[4])
        least = 0.75 if link == "weak" else None
        yield Figure(f"No pairs, {link}: a lean is claimed", lean, least, detail=f"with synergy=False {plain[2]:.2f}")


def learning(seeds=range(10)):
    """On the weak link: 30 random bags, and then 100 more in five rounds."""
    errors = []
    for seed in seeds:
        random, y, scores, rng = bed(seed, "weak", rows=130)
        bags, outcomes = random[:30], y[:30]
        for _ in range(5):
            batch = quick().fit(bags, outcomes).suggest(20, aim="learn", sizes=range(2, 6))["members"].tolist()
            bags, outcomes = (
                bags + batch,
                np.r_[outcomes, true_outcomes(batch, scores, "weak") + rng.normal(0, 0.2, 20)],
            )
        small = [list(pair) for pair in rng.permutation(list(combinations(scores, 2)))[:100]]
        of_small = np.r_[y[:30], true_outcomes(small, scores, "weak") + rng.normal(0, 0.2, 100)]
        tables = (bags, outcomes), (random, y), (random[:30] + small, of_small)
        errors.append([(quick().fit(*table).scores_ - pd.Series(scores)).abs().mean() for table in tables])
    ours, random, small = np.mean(errors, axis=0)
    detail = f"{ours:.3f} and {random:.3f}; random bags of two {small:.3f}"
    yield Figure(
        "Learning aim: error of the scores, over that of random bags", ours / random, at_most=0.85, detail=detail
    )
