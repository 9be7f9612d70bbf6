"""The simulated examples: small tables, each with a known truth that shows one thing the models can find."""

from collections.abc import Callable

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from ltacore.studies.simulate import LABELS, simulate_plagiarism

Bum = Callable[[np.ndarray], np.ndarray]

_PLAYERS = "Ada Ben Cleo Dev Eva Finn Gus Hana Ivo Jade Kai Lena Max Nia Omar Pia Quinn Rosa Sam Tara Uma Vic Wes Zoe"
_BEANS = "Brazil Burundi Colombia Ecuador Ethiopia Guatemala Honduras India Java Kenya Peru Rwanda Sumatra Vietnam"
_PLACES = "Harbour Hill Market Mill River"
_PLANTS = "basil beans cabbage carrot dill fennel leek lettuce maize onion squash tomato"
COMPANIONS = {("beans", "maize"): 2.4, ("carrot", "onion"): 1.8, ("basil", "tomato"): 1.4, ("fennel", "tomato"): -2.0}
_DISHES = (
    "beans curry dumplings falafel gnocchi gratin noodles omelette paella polenta ratatouille risotto salad soup tart"
)
_GENRES = {"folk": -0.4, "jazz": 0.1, "pop": 0.5, "rock": -0.1}


def _value(scores: ArrayLike, q: Bum, amounts: ArrayLike = 1.0) -> float:
    """The weighted OWA, written out, so that the truth does not depend on the code that is to find it."""
    scores, amounts = np.broadcast_arrays(scores, amounts)
    order = np.argsort(scores)
    return float(scores[order] @ np.diff(q(np.r_[0.0, np.cumsum(amounts[order]) / amounts.sum()])))


def players() -> pd.DataFrame:
    """The true scores behind `teams`."""
    scores = np.random.default_rng(0).permutation(np.linspace(40, 95, 24)).round()
    return pd.DataFrame({"player": _PLAYERS.split(), "true score": scores.astype(int)})


def teams() -> pd.DataFrame:
    """Teams of 2 to 6 that lean to their weakest member: q(x) = 1 − (1 − x)³."""
    rng, scores = np.random.default_rng(1), players().set_index("player")["true score"]
    bags = [sorted(rng.choice(scores.index, size, replace=False)) for size in rng.integers(2, 7, 300)]
    points = [_value(scores[bag], lambda x: 1 - (1 - x) ** 3) + rng.normal(0, 3) for bag in bags]
    return pd.DataFrame({"team": map(", ".join, bags), "points": np.round(points, 1)})


def reviews() -> pd.DataFrame:
    """Three to seven marks, and a final mark that discounts both extremes: q(x) = x³ / (x³ + (1 − x)³)."""
    rng = np.random.default_rng(2)
    marks = [np.clip(rng.normal(rng.uniform(3, 8), 2.2, size), 1, 10).round() for size in rng.integers(3, 8, 250)]
    final = [_value(bag, lambda x: x**3 / (x**3 + (1 - x) ** 3)) + rng.normal(0, 0.25) for bag in marks]
    cells = ["; ".join(f"{mark:.0f}" for mark in bag) for bag in marks]
    return pd.DataFrame({"marks": cells, "final mark": np.round(final, 1)})


def blends() -> pd.DataFrame:
    """Blends of 2 to 5 beans in unequal shares, one row a bean, that lean to their best bean: q(x) = x²."""
    rng = np.random.default_rng(3)
    scores = pd.Series(rng.permutation(np.linspace(62, 94, 14)), _BEANS.split())
    rows = []
    for number, size in enumerate(rng.integers(2, 6, 220), 1):
        beans = sorted(rng.choice(scores.index, size, replace=False))
        shares = (1 + rng.multinomial(20 - size, rng.dirichlet(np.ones(size)))) / 20
        rating = round(_value(scores[beans], np.square, shares) + rng.normal(0, 1), 1)
        rows += [(f"blend {number:03}", bean, share, rating) for bean, share in zip(beans, shares, strict=True)]
    return pd.DataFrame(rows, columns=["blend", "bean", "share", "rating"])


def gardens() -> pd.DataFrame:
    """Beds of 2 to 5 plants, one 0/1 column a plant. The harvest is their mean, plus that of any `COMPANIONS`."""
    rng, plants = np.random.default_rng(7), _PLANTS.split()
    scores = pd.Series(rng.permutation(np.linspace(4, 9, len(plants))), plants)
    beds = [rng.choice(plants, size, replace=False).tolist() for size in rng.integers(2, 6, 240)]
    together = [sum(effect for pair, effect in COMPANIONS.items() if set(pair) <= set(bed)) for bed in beds]
    harvest = np.array([scores[bed].mean() for bed in beds]) + together + rng.normal(0, 0.35, len(beds))
    table = pd.DataFrame({plant: [int(plant in bed) for bed in beds] for plant in plants})
    return table.assign(**{"harvest (kg)": harvest.round(2)})


def songs() -> pd.DataFrame:
    """The properties of 80 songs. The last 20 are in no playlist."""
    rng = np.random.default_rng(4)
    properties = {
        "song": [f"song {number:02}" for number in range(1, 81)],
        "tempo (bpm)": rng.integers(70, 171, 80),
        "length (min)": rng.uniform(2, 7, 80).round(1),
        "genre": rng.choice(list(_GENRES), 80),
    }
    return pd.DataFrame(properties)


def playlists() -> pd.DataFrame:
    """Playlists of 3 to 8 for a listener who likes fast, short pop, and minds a bad song: q(x) = 1 − (1 − x)²."""
    rng, known = np.random.default_rng(5), songs().set_index("song").head(60)
    scores = 3.2 + 0.015 * (known["tempo (bpm)"] - 120) - 0.2 * (known["length (min)"] - 4.5)
    scores += known["genre"].map(_GENRES) + rng.normal(0, 0.12, len(known))
    bags = [sorted(rng.choice(known.index, size, replace=False)) for size in rng.integers(3, 9, 300)]
    stars = [_value(scores[bag], lambda x: 1 - (1 - x) ** 2) + rng.normal(0, 0.12) for bag in bags]
    return pd.DataFrame({"playlist": map(", ".join, bags), "stars": np.round(stars, 2)})


def league() -> pd.DataFrame:
    """Two seasons of sides of 2 to 4 that lean to their weakest member: q(x) = 1 − (1 − x)³.

    In log-odds, the home side gains 0.4 and each member 0.7. Ada rises from −5 to 2, and Max falls as far.
    """
    rng, names, count = np.random.default_rng(7), _PLAYERS.split()[:14], 800
    start = pd.Series(rng.permutation(np.linspace(-2.5, 2.5, 14)), names).drop(["Ada", "Max"])
    rows = []
    for number, date in enumerate(pd.date_range("2023-01-07", periods=count // 8, freq="7D").repeat(8)):
        scores = pd.concat([start, pd.Series({"Ada": -5 + 7 * number / count, "Max": 2 - 7 * number / count})])
        sizes = rng.choice([2, 3, 4], 2, p=[0.1, 0.8, 0.1])
        sides = np.split(rng.choice(names, sizes.sum(), replace=False), sizes[:1])
        home, away = (_value(scores[side], lambda x: 1 - (1 - x) ** 3) + 0.7 * len(side) for side in sides)
        result = "LDW"[np.digitize(0.4 + home - away + rng.logistic(), [-0.4, 0.4])]
        rows.append((f"{date:%Y-%m-%d}", *(", ".join(sorted(side)) for side in sides), result))
    return pd.DataFrame(rows, columns=["date", "home", "away", "result"])


def doubles() -> pd.DataFrame:
    """Pairs that are worth the mean of their players, in points, with no advantage. The margin's noise is 4 points."""
    rng = np.random.default_rng(9)
    scores, rows = pd.Series(rng.permutation(np.linspace(-6, 6, 10)), _PLAYERS.split()[14:]), []
    for _ in range(300):
        four = rng.choice(scores.index, 4, replace=False)
        margin = scores[four].to_numpy() @ [0.5, 0.5, -0.5, -0.5] + rng.normal(0, 4)
        behind = 21 - int(np.clip(round(abs(margin)), 1, 21))
        rows.append((*four, *((21, behind) if margin > 0 else (behind, 21))))
    return pd.DataFrame(rows, columns=["red 1", "red 2", "blue 1", "blue 2", "red score", "blue score"])


def regatta() -> pd.DataFrame:
    """Heats of four crews of two. A crew is worth 0.8 of its weaker rower, and lane 1 is sheltered."""
    rng = np.random.default_rng(9)
    scores, rows = pd.Series(rng.permutation(np.linspace(-2, 2, 16)), _PLAYERS.split()[:16]), []
    for heat in range(240):
        crews = rng.choice(scores.index, (4, 2), replace=False)
        shown = np.array([np.sort(scores[crew]) @ [0.8, 0.2] for crew in crews]) + rng.normal([0.4, 0, 0, 0], 0.7)
        places = np.where(shown < -2.5, "DNF", (-shown).argsort().argsort() + 1)
        day = (pd.Timestamp("2024-04-06") + pd.Timedelta(weeks=heat // 10)).strftime("%Y-%m-%d")
        rows += [(heat + 1, day, f"lane {lane + 1}", " + ".join(crews[lane]), places[lane]) for lane in range(4)]
    return pd.DataFrame(rows, columns=["heat", "date", "lane", "crew", "place"])


def menus() -> pd.DataFrame:
    """Three of 15 dishes. The main course has 0.5 of the importance, the starter 0.3 and the side 0.2: q(x) = x."""
    rng = np.random.default_rng(9)
    scores = pd.Series(rng.permutation(np.linspace(3, 9, 15)), _DISHES.split())
    chosen = [rng.choice(scores.index, 3, replace=False) for _ in range(300)]
    rating = [scores[menu] @ [0.3, 0.5, 0.2] + rng.normal(0, 0.3) for menu in chosen]
    return pd.DataFrame(chosen, columns=["starter", "main", "side"]).assign(rating=np.round(rating, 1))


def hotels() -> pd.DataFrame:
    """Five marks from 1 to 10 and a Choquet integral: the room must be clean, and a pool makes up for the location."""
    rng = np.random.default_rng(7)
    marks = np.clip(rng.normal(rng.uniform(4.5, 7.5, (400, 1)), 2.2, (400, 5)), 1, 10).round()
    room, cleanliness, breakfast, location, pool = marks.T
    overall = 0.2 * room + 0.15 * breakfast + 0.1 * location
    overall += 0.35 * np.minimum(room, cleanliness) + 0.2 * np.maximum(location, pool)
    table = pd.DataFrame(marks.astype(int), columns=["room", "cleanliness", "breakfast", "location", "pool"])
    return table.assign(overall=np.clip(overall + rng.normal(0, 0.4, 400), 1, 10).round(1))


def plagiarism() -> pd.DataFrame:
    """A small sample of the plagiarism stand-in, with the paper's five labels as text."""
    measures, y = simulate_plagiarism(5000, seed=1)
    return measures.round(3).assign(similarity=np.array(LABELS)[(4 * y).astype(int)])


def harvests() -> pd.DataFrame:
    """A yield that is the geometric mean of three independent supplies, each measured on a distorted scale."""
    rng = np.random.default_rng(6)
    water, food, light = rng.uniform(0.02, 1, (3, 600))
    table = {
        "rain (mm)": 150 + 750 * water**2,
        "nitrogen (kg/ha)": 200 * food**1.5,
        "shade (%)": 80 * (1 - light**0.7),
        "yield (t/ha)": 12 * water**0.45 * food**0.35 * light**0.2 + rng.normal(0, 0.15, 600),
    }
    return pd.DataFrame(table).round(2)


def projects() -> pd.DataFrame:
    """Proposals without an outcome. A committee that cares most for reach and cost has ranked six of them."""
    rng = np.random.default_rng(11)
    names = [
        f"{place} {kind}" for place in _PLACES.split() for kind in ("bridge", "clinic", "library", "park", "school")
    ]
    reach, cost, jobs, risk, wait = rng.random((5, len(names)))
    table = {
        "project": rng.permutation(names),
        "people served": (20 * 30**reach).round() * 50,
        "cost (thousands)": (12 * 12**cost).round() * 10,
        "jobs": (3 + 45 * jobs).round(),
        "risk (1 to 5)": (1 + 4 * risk).round(),
        "months to deliver": (4 + 32 * wait).round(),
    }
    worth = pd.Series(0.4 * reach - 0.3 * cost + 0.1 * jobs - 0.2 * risk**2 + rng.logistic(0, 0.02, len(names)))
    whole = pd.DataFrame(table).astype(dict.fromkeys(list(table)[1:], int))
    return whole.assign(rank=worth.sample(6, random_state=1).rank(ascending=False))
