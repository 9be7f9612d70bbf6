"""What the model on screen takes for granted, for the small print and the report."""

from dashboard.views.scene import Scene
from ltacore.errors import listing

_KINDS = {"binary": "The outcome is taken as yes or no.", "ordered": "The outcome is taken as ordered labels."}


def assumptions(scene: Scene, most_pins: int | None = None) -> list[str]:
    model, sentences = scene.model, []
    if model.kind != "matches" and (kind := _KINDS.get(model.outcome_)):
        sentences.append(kind)
    if "lower_is_better" in model.get_params(deep=False):
        sentences.append(f"{'Lower' if scene.lower_is_better else 'Higher'} counts as better.")
    if pins := model.pins_:
        sentences.append(f"Set by hand: {listing(pins, most_pins or len(pins), quoted=False)}.")
    return sentences
