"""What a fitted calibrated mean gives grounds to say about its measures."""

from collections.abc import Iterator
from typing import NamedTuple

from ltacore.core.columns import Name
from ltacore.errors import listing, quote
from ltacore.evaluation.findings import Caution, Evidence, Findings
from ltacore.formatting import number
from ltacore.measures.estimator import CalibratedMean
from ltacore.measures.inclusion import SURE
from ltacore.measures.settings import DIRECTIONS, TURNING

_LEADERS = 2
_SLIGHT = 0.005  # an influence that would be shown as 0%
_TRACE = 1e-6  # an influence that is only rounding error


class _Measure(NamedTuple):
    name: Name
    influence: float
    way: str
    # The chances that it matters, and that its direction is right.
    matters: float
    direction: float


def measure_claims(model: CalibratedMean) -> Findings:
    """The measures that clearly matter, the most influential first, and the sentences that say so."""
    influence, diagnostics = model.influence_, model.diagnostics_
    every = map(_Measure, influence.index, influence, model.directions_, *model.inclusion_.to_numpy().T)
    measures = sorted(every, key=lambda each: -each.influence)
    clear = [each for each in measures if each.matters >= SURE and each.influence >= _TRACE and not _is_contrary(each)]
    together = [[each for each in measures if each.name in group] for group in diagnostics["stand_ins"]]
    turning = diagnostics["suggested_shapes"]
    absent = [name for name, chance in diagnostics["gaps_matter"].items() if chance >= SURE]
    rest = [each for each in measures if each.matters < SURE and not any(each in group for group in together)]
    # Where only a measure's absence matters, its influence is that of its gaps.
    by_gaps, rest = [each for each in rest if each.name in absent], [each for each in rest if each.name not in absent]
    units = [[each] for each in clear + by_gaps] + together
    sentences = [_leaders(units, rest, by_gaps)]
    if by_gaps:
        missing = f"Whether {_names(by_gaps)} {'is' if len(by_gaps) == 1 else 'are'} missing matters"
        sentences.append(f"{missing}, but the data do not show that the values do.")
    if contrary := [each for each in measures if _is_contrary(each) and each.name not in turning]:
        sentences.append(Caution(f"Beside the others, the data ask for the opposite direction of {_names(contrary)}."))
    if turning:
        sentences.append(
            Caution(f"The outcome both rises and falls with {listing(turning, 3)}, and the score does not.")
        )
    sentences += [f"{_names(group)} move together, and the data cannot tell which matters." for group in together]
    sentences += _shapes(model, [each for each in clear if each.name not in turning])
    if units and (rest := [each for each in rest if each.name not in turning]):
        sentences.append(f"The data do not show that {_names(rest)} {_verb('add', rest)} to the others.")
    if units:
        sentences += _scale(model)
    claims, evidence = {"measures": [each.name for each in clear]}, list(_evidence(measures, clear, turning))
    for name, chance in diagnostics["gaps_matter"].items():
        evidence.append(Evidence(f"Whether {quote(name)} is missing matters", chance, SURE, name in absent))
    return Findings(claims | {"gaps": absent} if diagnostics["gaps_matter"] else claims, sentences, evidence)


def _is_contrary(measure: _Measure) -> bool:
    """Whether it clearly matters, but against the direction that it was given or was kept to."""
    return measure.way in DIRECTIONS and measure.matters >= SURE and measure.direction <= 1 - SURE


def _leaders(units: list[list[_Measure]], rest: list[_Measure], by_gaps: list[_Measure]) -> str:
    """Each unit is a measure that clearly matters, or several that stand in for each other."""
    units = [shown for unit in units if (shown := [each for each in unit if each.influence >= _SLIGHT])]
    titles = (f"whether {_names(unit)} is missing" if unit[0] in by_gaps else _names(unit) for unit in units)
    shares = [
        (sum(each.influence for each in unit), f"{title} together" if len(unit) > 1 else title)
        for unit, title in zip(units, titles, strict=True)
    ]
    if not (leading := sorted(shares, reverse=True)[:_LEADERS]):
        return "No measure clearly matters by itself, so the weights say little."
    outdone = any(each.influence > leading[-1][0] for each in rest)
    opening = "Of the measures that clearly matter, the" if outdone else "The"
    more = "".join(f" and on {names} ({share:.0%})" for share, names in leading[1:])
    return f"{opening} score rests most on {leading[0][1]} ({leading[0][0]:.0%} of the influence){more}."


def _shapes(model: CalibratedMean, measures: list[_Measure]) -> Iterator[str]:
    if falling := [each for each in measures if each.way == "falling" and each.direction >= SURE]:
        yield f"The score falls as {_names(falling)} {_verb('rise', falling)}."
    for each in (each for each in measures if each.way in TURNING):
        knots, peak = model.knots(each.name), each.way == "peak"
        place = knots["value"].idxmax() if peak else knots["value"].idxmin()
        if 0 < place < len(knots) - 1:
            x = knots.loc[place, "x"]
            point = quote(x) if isinstance(x, str) else number(x, 3)
            yield f"The score is {'highest' if peak else 'lowest'} where {quote(each.name)} is near {point}."


def _scale(model: CalibratedMean) -> Iterator[str]:
    """A response curve that the data chose may be no more than the outcome's scale, so it is not called a lean."""
    settings = model.settings_
    if settings["response"] and settings["generator"] == "geometric":
        yield "Effects multiply here: a change in one measure moves the outcome by a percentage."
    elif settings["response"]:
        yield "The outcome's scale bends: the same change in a measure moves it more at some levels than at others."
    elif settings["generator"] != "arithmetic":
        yield model.compensation_


def _evidence(measures: list[_Measure], clear: list[_Measure], turning: dict[Name, str]) -> Iterator[Evidence]:
    for each in measures:
        yield Evidence(f"{quote(each.name)} matters", each.matters, SURE, each in clear)
    for each in (each for each in clear if each.way in DIRECTIONS):
        made = bool(each.direction >= SURE) and each.name not in turning
        yield Evidence(f"{quote(each.name)} is {each.way}", each.direction, SURE, made)


def _names(measures: list[_Measure]) -> str:
    return listing([each.name for each in measures], 3)


def _verb(verb: str, subjects: list[_Measure]) -> str:
    return verb + "s" * (len(subjects) == 1)
