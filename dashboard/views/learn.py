"""The Learn page: eight lessons of one screen each."""

from importlib import import_module

from dashboard.steering import take_changes
from dashboard.views.linked import place

LESSONS = {
    "OWA": "owa",
    "BUM function": "bum",
    "Splines": "splines",
    "Disaggregation": "disaggregation",
    "Idempotization": "idempotization",
    "False leans": "false_leans",
    "Choquet integral": "choquet",
    "Regularization": "regularization",
}


def show() -> None:
    take_changes()
    lesson = place("Lesson", LESSONS, "lesson")
    # Some lessons fit no model, so they need not wait for scikit-learn.
    import_module(f"dashboard.views.lessons.{LESSONS[lesson]}").show()
