"""The examples that ship in data/. The first of each family is the one that its page opens on."""

import gzip
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

from ltacore.paths import DATA
from ltacore.studies.ensembles import SETS, table_path
from ltacore.studies.simulate import LABELS


@dataclass(frozen=True)
class Example:
    """A table, with the arguments for `guess_roles` (`roles`) and for the estimator (`settings`) that suit it.

    `properties` is a second table that describes the members. Outcomes from `cutoff` up count as positive.
    """

    title: str
    family: Literal["bags", "matches", "measures", "criteria"]
    rows: str  # what they are, in a few words
    about: str
    file: Path
    roles: dict[str, Any]
    properties: Path | None = None
    settings: dict[str, Any] = field(default_factory=dict)
    cutoff: float | None = None
    data_set: str = ""  # which tells apart the examples of one title

    @property
    def description(self) -> str:
        return f"{self.rows} {self.about}"

    def content(self) -> bytes:
        """The table as CSV."""
        stored = self.file.read_bytes()
        return gzip.decompress(stored) if self.file.suffix == ".gz" else stored


def _ensembles(name: str, source: str) -> Example:
    about = f"Each is a majority vote among some of 61 classifiers on {source}, as in the OWA paper."
    table = table_path(name, "ensembles")
    return Example("Ensembles", "bags", "1,000 ensembles.", about, table, {"target": "accuracy"}, data_set=name)


EXAMPLES: dict[str, Example] = {
    "teams": Example(
        "Teams",
        "bags",
        "300 simulated teams.",
        "Each has 2 to 6 players, and its points truly lean to the weakest.",
        DATA / "teams.csv",
        {"target": "points"},
    ),
    "auto-mpg": Example(
        "Cars' fuel economy",
        "measures",
        "392 cars.",
        "Six measures and the miles per gallon come from UCI's Auto MPG (Quinlan, 1993).",
        DATA / "auto-mpg.csv",
        {"target": "miles per gallon"},
    ),
    "league": Example(
        "A league",
        "matches",
        "800 simulated matches.",
        "Truly, a side leans to its weakest player, home and an extra player help, Ada improves and Max declines.",
        DATA / "league.csv",
        {},
    ),
    "doubles": Example(
        "Doubles (two scores)",
        "matches",
        "300 simulated games to 21 points.",
        "A pair is truly worth the mean of its two players.",
        DATA / "doubles.csv",
        {},
    ),
    "regatta": Example(
        "A regatta (many sides)",
        "matches",
        "240 simulated heats of four crews.",
        "Truly, a crew leans to its weaker rower, and lane 1 helps.",
        DATA / "regatta.csv",
        {"context": ("lane",)},
    ),
    "digits": _ensembles("digits", "UCI's handwritten digits (Alpaydin and Kaynak)"),
    "plagiarism": Example(
        "Plagiarism (ordered labels)",
        "measures",
        "5,000 simulated pairs of programs.",
        "Few are copies. They stand in for the idempotization paper's data.",
        DATA / "plagiarism.csv",
        {"target": "similarity", "labels": LABELS},
        cutoff=0.5,
    ),
    "reviews": Example(
        "Reviewers' marks (given scores)",
        "bags",
        "250 simulated submissions.",
        "The final mark truly discounts the harshest and the kindest of 3 to 7 marks.",
        DATA / "reviews.csv",
        {"target": "final mark", "given_scores": True},
    ),
    "blends": Example(
        "Coffee blends (quantities)",
        "bags",
        "220 simulated blends of beans.",
        "The shares are unequal, and the rating truly leans to the best bean.",
        DATA / "blends.csv",
        {"target": "rating"},
    ),
    "gardens": Example(
        "Garden beds (pairs)",
        "bags",
        "240 simulated beds of 2 to 5 plants.",
        "Three pairs truly help each other, and one pair does harm.",
        DATA / "gardens.csv",
        {"target": "harvest (kg)"},
    ),
    "playlists": Example(
        "Playlists (properties)",
        "bags",
        "300 simulated playlists.",
        "A second table has the tempo, length and genre of 80 songs, 20 of which are in no playlist.",
        DATA / "playlists.csv",
        {"target": "stars"},
        properties=DATA / "songs.csv",
    ),
    "harvests": Example(
        "Harvests (geometric mean)",
        "measures",
        "600 simulated fields.",
        "The yield is truly a geometric mean, so rain cannot make up for a lack of nitrogen.",
        DATA / "harvests.csv",
        {"target": "yield (t/ha)"},
        settings={"generator": "power"},
    ),
    "projects": Example(
        "Projects (no outcome)",
        "measures",
        "25 simulated projects.",
        "A simulated committee has ranked six, and the rest is up to your judgement.",
        DATA / "projects.csv",
        {"target": "", "ranks": "rank"},
        settings={
            "directions": dict.fromkeys(("people served", "jobs"), "rising")
            | dict.fromkeys(("cost (thousands)", "risk (1 to 5)", "months to deliver"), "falling")
        },
    ),
    "menus": Example(
        "Menus (roles)",
        "bags",
        "300 simulated menus.",
        "The rating truly gives 50% to the main course, 30% to the starter and 20% to the side.",
        DATA / "menus.csv",
        {"target": "rating"},
    ),
    "hotels": Example(
        "Hotel reviews",
        "criteria",
        "400 simulated reviews.",
        "In truth the room must be both good and clean, and a pool makes up for the location.",
        DATA / "hotels.csv",
        {"target": "overall", "layout": "criteria"},
    ),
    **{name: _ensembles(name, f"UCI's {name} data") for name in SETS},
}
