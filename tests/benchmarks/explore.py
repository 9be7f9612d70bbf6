"""The best majority vote of at most five of 61 classifiers in 100 calls, on the 18 shipped tables of votes.

Half of a table's rows score the bags, and the other half judge each method's winner.
"""

import time

import numpy as np
import pandas as pd

from ltacore import LatentOWA, explore
from ltacore.bags.ensembles import forward_selection
from ltacore.studies.ensembles import SETS, as_predictions, load_table
from tests.benchmarks.figure import Figure

BUDGET, SIZES = 100, range(1, 6)


def trial(name, seed=0):
    """Each method's accuracy on both halves, and the search's own work in default fits."""
    rng, votes = np.random.default_rng(seed), as_predictions(load_table(name, "votes"))
    used, held_out = map(votes.take, np.array_split(rng.permutation(len(votes)), 2))
    names, in_function = rng.permutation(votes.said.columns).tolist(), []

    def accuracy(bag):
        began = time.process_time()
        (score,) = used.scores([bag])
        in_function.append(time.process_time() - began)
        return score

    began = time.process_time()
    found = explore(accuracy, names, BUDGET, SIZES, random_state=seed)
    searched = time.process_time()
    LatentOWA().fit(found.table["members"].tolist(), found.table["outcome"])
    fit = time.process_time() - searched
    random = {}
    while len(random) < BUDGET:
        bag = rng.choice(names, rng.choice(SIZES), replace=False).tolist()
        random[frozenset(bag)] = bag
    alone = np.argsort(-used.scores([[name] for name in names]), kind="stable")
    # A stronger greedy search for this budget: after the lone members, it tries only the best of them.
    shortlist = [names[place] for place in alone[:12]]
    winners = {
        "explore": found.best,
        "random search": max(random.values(), key=accuracy),
        "greedy": forward_selection(used.scores, names, max(SIZES), BUDGET),
        "greedy among the 12 best": forward_selection(used.scores, shortlist, max(SIZES), BUDGET - len(names) + 12),
        "greedy with 295 calls": forward_selection(used.scores, names, max(SIZES)),
    }
    scores = {"used": used.scores([*winners.values()]), "held-out": held_out.scores([*winners.values()])}
    return pd.DataFrame(scores, list(winners)), searched - began - sum(in_function[:BUDGET]), fit


def run(data):
    explore(len, range(8), 20)  # loads the sampler
    tables, searches, fits = zip(*map(trial, ["digits", *SETS]), strict=True)
    for rows in ("used", "held-out"):
        scores = pd.DataFrame([table[rows] for table in tables])
        yield Figure(f"Accuracy on the {rows} rows: explore", scores["explore"].mean())
        for rival in scores.columns[1:]:
            lead = scores["explore"] - scores[rival]
            record = f"{scores[rival].mean():.4f}; ± {lead.sem():.4f}; won {(lead > 0).sum()}, lost {(lead < 0).sum()}"
            target = 0 if rival in ("random search", "greedy") else None
            yield Figure(f"  its lead over {rival}", lead.mean(), at_least=target, detail=record)
    detail = f"{np.mean(searches):.1f} processor seconds a search; at worst {max(np.divide(searches, fits)):.1f} fits"
    yield Figure("Its own work, in default fits of its table", sum(searches) / sum(fits), at_most=15, detail=detail)
