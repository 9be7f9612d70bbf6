"""What a fitted calibrated mean gives grounds to say about its measures."""

from collections.abc import Iterator

import pandas as pd

from ltacore.errors import listing, quote
from ltacore.evaluation.findings import Evidence, Findings
from ltacore.formatting import number
from ltacore.measures.columns import Name
from ltacore.measures.estimator import CalibratedMean
from ltacore.measures.inclusion import SURE

_LEADERS = 2
_SLIGHT = 0.005  # an influence that would be shown as 0%


def measure_claims(model: CalibratedMean) -> Findings:
    """The measures that clearly matter, the most influential first, and the sentences that say so."""
    influence = model.influence_.sort_values(ascending=False, kind="stable")
    found = model.inclusion_.loc[influence.index].assign(influence=influence, way=model.directions_)
    clear = found[(found["matters"] >= SURE) & (found["influence"] > 0)]
    stand_ins = model.diagnostics_["stand_ins"]
    sentences = [*_leaders(found, list(clear.index), stand_ins), *_shapes(model, clear)]
    sentences += _doubts(found, list(clear.index), stand_ins)
    if len(clear) or stand_ins:
        sentences += _scale(model)
    if model.pins_:
        sentences.append("Some of this was set by hand, and not learned.")
    return Findings({"measures": list(clear.index)}, sentences, _evidence(found))


def _leaders(found: pd.DataFrame, clear: list[Name], stand_ins: list[list[Name]]) -> Iterator[str]:
    """Measures that stand in for each other count as one."""
    shares = {quote(name): found.loc[name, "influence"] for name in clear}
    shares |= {f"{listing(group, 3)} together": found.loc[group, "influence"].sum() for group in stand_ins}
    leading = [each for each in sorted(shares, key=shares.__getitem__, reverse=True) if shares[each] >= _SLIGHT]
    if not (leading := leading[:_LEADERS]):
        yield "No measure clearly matters: chance could have given each of these weights."
        return
    others = found["influence"].drop([*clear, *(name for group in stand_ins for name in group)])
    opening = "Of the measures that clearly matter, the" if (others > shares[leading[-1]]).any() else "The"
    first, *second = leading
    rest = "".join(f" and on {each} ({shares[each]:.0%})" for each in second)
    yield f"{opening} score rests most on {first} ({shares[first]:.0%} of the influence){rest}."


def _shapes(model: CalibratedMean, clear: pd.DataFrame) -> Iterator[str]:
    """A direction is not stated for a measure whose effect clearly turns."""
    turning = model.diagnostics_["suggested_shapes"]
    sure = clear[~clear.index.isin(list(turning))]
    if len(falling := sure.index[(sure["way"] == "falling") & (sure["direction"] >= SURE)]):
        yield f"It falls as {listing(falling, 3)} {'rises' if len(falling) == 1 else 'rise'}."
    for name, way in sure.loc[sure["way"].isin(["peak", "valley"]), "way"].items():
        knots = model.knots(name)
        place = knots["value"].idxmax() if way == "peak" else knots["value"].idxmin()
        if 0 < place < len(knots) - 1:
            x = knots.loc[place, "x"]
            point = quote(x) if isinstance(x, str) else number(x, 2)
            yield f"It is {'highest' if way == 'peak' else 'lowest'} where {quote(name)} is near {point}."
    if turning:
        yield f"The outcome both rises and falls with {listing(turning, 3)}, which the score does not follow."


def _doubts(found: pd.DataFrame, clear: list[Name], stand_ins: list[list[Name]]) -> Iterator[str]:
    for group in stand_ins:
        yield f"{listing(group, 3)} move together, and the data cannot tell which of them matters."
    rest = found.index.drop([*clear, *(name for group in stand_ins for name in group)])
    if 0 < len(rest) < len(found):
        yield f"The data do not show that {listing(rest, 3)} {'adds' if len(rest) == 1 else 'add'} to the others."


def _scale(model: CalibratedMean) -> Iterator[str]:
    """A response curve that the data chose may be no more than the outcome's scale, so it is not called a lean."""
    settings = model.settings_
    if settings["response"] and settings["generator"] == "geometric":
        yield "Effects multiply here: a change in one measure moves the outcome by a percentage."
    elif settings["response"]:
        yield "The outcome's scale is uneven, and a response curve allows for that."
    elif settings["generator"] != "arithmetic":
        yield model.compensation_


def _evidence(found: pd.DataFrame) -> list[Evidence]:
    rows = [(f"{quote(name)} matters", chance) for name, chance in found["matters"].items()]
    monotone = found[found["way"].isin(["rising", "falling"]) & (found["matters"] >= SURE)]
    rows += [(f"{quote(name)} is {each['way']}", each["direction"]) for name, each in monotone.iterrows()]
    return [Evidence(claim, chance, SURE, chance >= SURE) for claim, chance in rows]
