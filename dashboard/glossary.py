"""The terms of art on the fitting pages: what each means, and the lesson that teaches it."""

from collections.abc import Iterable
from urllib.parse import urlencode

TERMS = {
    "Bag": ("A group whose members have no order, such as a team or a mixture.", "OWA"),
    "Latent scores": ("What each member is worth. Nobody saw that: it is learned from the groups.", "Disaggregation"),
    "Log-odds": ("A scale for chances. A lead of 0 is an even match, and a lead of 1 wins 73% of the time.", ""),
    "Form": ("A member's score as it changes over time, judged from all matches, later ones too.", "Disaggregation"),
    "Operator": ("The rule that turns the members' scores into that of their group. Here it is an OWA.", "OWA"),
    "OWA weights": ("An ordered weighted average (OWA) sorts the values, and gives each rank a weight.", "OWA"),
    "Orness": ("0 if only the lowest value counts, 0.5 for a plain mean, and 1 if only the highest does.", "OWA"),
    "BUM function": (
        "The basic unit-interval monotone function gives the OWA weights for every size at once. Above the diagonal "
        "the lower values decide, and below it the higher ones.",
        "BUM function",
    ),
    "Operators": (
        "Rules that make one number of several. A weighted mean weighs the criteria, an OWA the ranks of a row's "
        "marks, a weighted OWA both, and a Choquet integral the criteria and their pairs.",
        "Choquet integral",
    ),
    "Shapley values": ("Each criterion's share of the importance, alone and in its pairs.", "Choquet integral"),
    "Importance": ("Each role's share of the weight, in a group with one member in each.", "False leans"),
    "Interactions": ("Above 0 the lower mark of a pair counts for more, and below 0 the higher.", "Choquet integral"),
    "Contours": ("Lines of equal prediction. A corner shows that one mark of the two decides.", "Choquet integral"),
    "Influence": ("A measure's share in how these rows' scores differ.", "Idempotization"),
    "Weights": ("A measure's share of the score over its whole range.", "Idempotization"),
    "Calibration": ("The curve that puts one measure in the outcome's units. Grey shows its rows.", "Idempotization"),
    "Generator": ("The curve that makes a mean arithmetic, geometric, harmonic or another.", "Idempotization"),
    "Response curve": ("How the combined score becomes the outcome, where that is no straight line.", "Splines"),
    "Linear regression": ("The simple rival: a straight line for each column, added up.", ""),
    "Held-out RMSE": ("The typical error (root mean square) on rows that the fit did not see.", "Regularization"),
    "90% interval": ("The range that probably holds the true value. Bands and whiskers show it.", ""),
    "Settings": (
        "Auto learns them and gives intervals. Moving a slider switches to Manual, a quick fit with Auto's in orange "
        "behind it. Paper, where there is one, sets the published values and turns our additions off.",
        "",
    ),
}


def lesson_address(lesson: str) -> str:
    """Links to it open in another tab, so the work on the page stays as it is."""
    return f"learn?{urlencode({'lesson': lesson})}"


def explained(entries: Iterable[tuple[str, str, str]]) -> str:
    """Terms with their meanings and lessons, as Markdown."""
    return "\n\n".join(
        f"**{term}.** {meaning}" + f" [Lesson]({lesson_address(lesson)})" * bool(lesson)
        for term, meaning, lesson in entries
    )
