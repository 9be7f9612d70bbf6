"""The Use tab: trying the model on one case, scoring a file, and taking the model elsewhere."""

from dashboard.views import downloads, score_file
from dashboard.views.scene import Scene
from dashboard.widgets import switch


def show(scene: Scene) -> None:
    uses = {**scene.family.uses(scene), "Score a file": score_file.show, "Download": downloads.show}
    uses[switch("Task", uses, **scene.kept("use"))](scene)
