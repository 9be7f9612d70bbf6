"""What the model on screen takes for granted, for the small print and the report."""

from dashboard.views.scene import Scene
from ltacore.errors import listing

_KINDS = {"binary": "The outcome is taken as yes or no.", "ordered": "The outcome is taken as ordered labels."}


def assumptions(scene: Scene, most_pins: int | None = None) -> list[str]:
    model, sentences = scene.model, []
    if kind := _KINDS.get(model.outcome_):
        sentences.append(kind)
    if hasattr(model, "lower_is_better"):
        sentences.append(f"{'Lower' if scene.lower_is_better else 'Higher'} counts as better.")
    if pins := getattr(model, "pins_", None):
        sentences.append(f"Set by hand: {listing(pins, most_pins or len(pins), quoted=False)}.")
    return sentences
