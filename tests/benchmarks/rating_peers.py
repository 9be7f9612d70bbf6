"""TrueSkill and OpenSkill on contests of single members, as a script: `python rating_peers.py TASKS RESULTS`.

It runs in an environment of its own and imports nothing from the project. Each task has contests, their places, an
advantage for each one's first side, and pairs to predict with theirs. The ratings are frozen after one pass.
"""

import json
import math
import sys
import time
from collections import defaultdict
from pathlib import Path
from statistics import NormalDist

import trueskill
from openskill.models import PlackettLuce


def answer(task):
    if task["system"] == "TrueSkill":
        system = trueskill.TrueSkill(**{"draw_probability": 0.001} | task["settings"])
        ratings = defaultdict(system.create_rating)
    else:
        system = PlackettLuce()
        ratings = defaultdict(system.rating)

    def shift(name, by):
        if by:
            ratings[name] = system.create_rating(ratings[name].mu + by, ratings[name].sigma)

    start = time.process_time()
    for names, places, advantage in task["contests"]:
        shift(names[0], advantage)
        after = system.rate([[ratings[name]] for name in names], ranks=places)
        ratings.update((name, new) for name, (new,) in zip(names, after, strict=True))
        shift(names[0], -advantage)
    seconds, chances = time.process_time() - start, []
    for first, second, advantage in task["new"]:
        one, other = ratings[first], ratings[second]
        spread = math.sqrt(2 * system.beta**2 + one.sigma**2 + other.sigma**2)
        chances.append(NormalDist().cdf((one.mu + advantage - other.mu) / spread))
    return {"seconds": seconds, "chances": chances}


if __name__ == "__main__":
    Path(sys.argv[2]).write_text(json.dumps([answer(task) for task in json.loads(Path(sys.argv[1]).read_text())]))
