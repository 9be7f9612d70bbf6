"""Lesson 2: one BUM function, every bag size."""

from dashboard.charts.lessons import bum_rises, bum_sizes, bum_weights_chart
from dashboard.views.lessons.frame import open_lesson
from dashboard.views.linked import slider
from dashboard.widgets import show_rows
from ltacore.studies.lessons import BetaBum

_LARGEST = 12
_WORDS = """Five weights suit only bags of five. To serve every size, draw one rising curve q from (0, 0) to (1, 1): a
**basic unit-interval monotone** (BUM) function. Cut its base into n equal steps. The **rise** over each step is that
rank's weight, so the weights are never negative and always sum to 1."""
_FORMULA = r"\lambda_j = q\!\left(\frac{j}{n}\right) - q\!\left(\frac{j-1}{n}\right)"
_QUESTION = "Set the lean to 0.5. Which focus gives the mean, which the median, and can bags of two tell them apart?"
_ANSWER = """A focus of 2 makes q the diagonal, which is the mean. A high focus puts the rise in the middle, close to
the median. Bags of two see only q(½), which is ½ for both: data show q only at the points j/n."""


def show() -> None:
    controls, stage = open_lesson("2. One BUM function, every bag size", _WORDS, _FORMULA, _QUESTION, _ANSWER)
    with controls:
        n = slider("Bag size n", 1, _LARGEST, 5, 1, "n")
        lean = slider("Lean, from the weakest to the best member", 0.05, 0.95, 0.3, 0.05, "lean")
        focus = slider("Focus, from both extremes to one rank", 0.5, 30.0, 4.0, 0.5, "focus", format="%.1f")
    q = BetaBum(lean, focus)
    show_rows(stage, "bum", [bum_rises(q, n), bum_weights_chart(q, n)], bum_sizes(q, n, _LARGEST))
