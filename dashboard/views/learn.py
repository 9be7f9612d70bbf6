"""The Learn page: seven lessons of one screen each."""

from importlib import import_module

from dashboard.views.linked import place

LESSONS = {
    "OWA": "owa",
    "BUM function": "bum",
    "Splines": "splines",
    "Disaggregation": "disaggregation",
    "Idempotization": "idempotization",
    "False leans": "false_leans",
    "Choquet integral": "choquet",
}


def show() -> None:
    lesson = place("Lesson", LESSONS, "lesson")
    # Some lessons fit no model, so they need not wait for scikit-learn.
    import_module(f"dashboard.views.lessons.{LESSONS[lesson]}").show()
