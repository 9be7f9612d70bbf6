"""TrueSkill, as a script: `python trueskill_peer.py TASKS.json RESULTS.json`.

It runs in an environment of its own and imports nothing from the project. Each task has training matches, their
results, matches to predict, and settings to choose from. The ratings are frozen after training.
"""

import json
import math
import sys
import time
from collections import defaultdict
from pathlib import Path

import trueskill


def rated(matches, results, settings):
    """A function that gives the first side's chance after one pass."""
    system = trueskill.TrueSkill(draw_probability=0, **settings)  # no table here has draws
    ratings = defaultdict(system.create_rating)
    for sides, won in zip(matches, results, strict=True):
        after = system.rate([[ratings[name] for name in side] for side in sides], ranks=[1 - won, won])
        for side, new in zip(sides, after, strict=True):
            ratings.update(zip(side, new, strict=True))

    def chance(first, second):
        lead = sum(ratings[name].mu for name in first) - sum(ratings[name].mu for name in second)
        variance = sum(system.beta**2 + ratings[name].sigma ** 2 for name in first + second)
        return min(max(system.cdf(lead / math.sqrt(variance)), 1e-6), 1 - 1e-6)

    return chance


def held_out_loss(matches, results, settings):
    """On the last quarter."""
    cut = len(results) * 3 // 4
    chance = rated(matches[:cut], results[:cut], settings)
    return -sum(
        math.log(abs(1 - won - chance(*sides))) for sides, won in zip(matches[cut:], results[cut:], strict=True)
    )


def answer(task):
    matches, results, choices = task["matches"], task["results"], task["settings"]
    settings = min(choices, key=lambda each: held_out_loss(matches, results, each)) if choices[1:] else choices[0]
    start = time.process_time()
    chance = rated(matches, results, settings)
    return {"seconds": time.process_time() - start, "chances": [chance(*sides) for sides in task["new"]]}


if __name__ == "__main__":
    Path(sys.argv[2]).write_text(json.dumps([answer(task) for task in json.loads(Path(sys.argv[1]).read_text())]))
