"""Whether the rows that a bag model explains worst are named, and those of clean tables are not."""

import numpy as np

from ltacore import LatentOWA
from tests.bags.tables import spoiled
from tests.benchmarks.figure import Figure

SEEDS = range(10)
CLEAN = ("as it is", "exp", "ceiling", "stars", "rare yes/no", "pure noise", "season shift", "one star")


def named(rows):
    return " ".join(each for each in LatentOWA().for_folds().fit(**rows).warnings_ if "far worse" in each)


def run(data):
    alarms = [bool(named(spoiled(case, seed)[0])) for case in CLEAN for seed in SEEDS]
    yield Figure("Clean tables in which a row is named", np.mean(alarms), at_most=0.05, detail=f"of {len(alarms)}")
    for deviations in (6, 10):
        found = []
        for seed in SEEDS:
            rows = spoiled("as it is", seed)[0]
            rows["y"][5] -= 0.2 * deviations
            found.append("position 5 " in named(rows))
        yield Figure(
            f"A row that is off by {deviations} times the noise is named", np.mean(found), detail=f"of {len(found)}"
        )
