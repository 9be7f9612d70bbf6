"""What to test next: a batch of untested bags, and the sheet on which to record their outcomes."""

from functools import partial
from math import ceil, floor
from pathlib import PurePath
from typing import Any

import pandas as pd
import streamlit as st

from dashboard.views.door import further_file
from dashboard.views.mixtures import share_bounds
from dashboard.views.scene import Scene
from dashboard.widgets import download, show_error, show_warnings
from ltacore.bags.container import Bags
from ltacore.bags.latent import LatentOWA
from ltacore.charts.figure import dusted
from ltacore.errors import InputError
from ltacore.formatting import number
from ltacore.workflow.next_tests import bags_in, sheet_bytes, sheet_to_fill

_AIMS = {"best": "Find the best bag", "learn": "Learn the scores and the operator"}
_WHY = {
    "best": "Each of these is expected to do well, or is uncertain enough that it might. They are also varied.",
    "learn": "Together, these would narrow the scores and the operator most. They need not be good bags.",
}
MOST = 200


def show(scene: Scene[LatentOWA]) -> None:
    model, data = scene.model, scene.dataset
    if not model.has_intervals_:
        st.info("Suggestions rest on what is still uncertain, and this fit has no intervals. Use a fit made with Auto.")
        return
    left, right = st.columns([1, 2], gap="medium")
    try:
        with left:
            count, wishes = _wishes(scene)
            with st.expander("Candidates" if data else "Candidates, and what was tested"):
                candidates = _bags_of(scene, "candidates", "Choose only among the bags of this file")
                tested = data.X if data else _bags_of(scene, "tested", "The bags that were tested")
        work = partial(model.suggest, count, candidates, tested, warn=False, **wishes)
        batch = scene.once("suggest", (model, id(candidates), id(tested), repr((count, wishes))), work, "Choosing")
    except InputError as error:
        with right:
            return show_error(error)
    with right:
        st.write(_WHY[wishes["aim"]])
        show_warnings([f"Only {len(batch):,} bags are allowed and untested."] * (len(batch) < count))
        show_warnings(["A model file does not know which bags were tested. Add them on the left."] * (tested is None))
        shown = batch.assign(members=batch["members"].map(listed))[["members", "prediction", "low", "high", "note"]]
        st.dataframe(dusted(shown if batch["note"].any() else shown.drop(columns="note")), hide_index=True)
        sheet = partial(sheet_to_fill, batch["members"], model.roles, data.table if data else None)
        name = f"{PurePath(scene.source.name).stem}-to-test.csv"
        download("Download the sheet", name, lambda: sheet_bytes(sheet(), model.roles), type="primary")
        st.caption("It has your table's layout. Fill in the outcomes, add its rows to your table, and upload that.")


def _wishes(scene: Scene[LatentOWA]) -> tuple[int, dict[str, Any]]:
    model, names = scene.model, scene.model.scores_.index.tolist()
    aim = st.radio("Aim", list(_AIMS), format_func=_AIMS.__getitem__, **scene.kept("aim"))
    count = st.number_input("Bags to test", 1, MOST, 10, **scene.kept("batch"))
    usual = model.state.usual_sizes()
    most = max(min(len(names), max(2 * usual[-1], 10)), 2)
    low, high = st.slider("Members in a bag", 1, most, (usual[0], usual[-1]), **scene.kept("test-sizes"))
    include = st.multiselect("Must be in each", names, **scene.kept("test-include"))
    exclude = st.multiselect("Must be in none", names, **scene.kept("test-exclude"))
    sizes = range(max(low, len(include)), min(high, len(names) - len(exclude)) + 1) or [low]
    wishes = {"aim": aim, "sizes": sizes, "include": include, "exclude": exclude}
    if model.state.in_proportions:
        bounds = share_bounds(scene, [name for name in names if name not in exclude], _tried_shares(scene), "test-")
        required = len({*include, *(name for name, (least, _) in bounds.items() if least)})
        wishes |= {"bounds": bounds, "sizes": [size for size in sizes if size >= required] or [required]}
    return int(count), wishes


def _tried_shares(scene: Scene[LatentOWA]) -> tuple[int, int]:
    """The range of the table's shares in per cent, beyond which a mixture may be one that nobody can make."""
    if scene.dataset is None:
        return 0, 100
    bags = scene.dataset.X
    per_cent = (100 * bags.shares).round(6)
    return floor(per_cent.min()) if (bags.lengths == len(bags.names)).all() else 0, ceil(per_cent.max())


def _bags_of(scene: Scene[LatentOWA], name: str, label: str) -> Bags | None:
    if (file := further_file(scene.source, name, label)) is None:
        return None
    table = file.read(f"bags.{name}.table")
    bags, messages = scene.once(name, (scene.model, table), partial(bags_in, scene.model, table), "Reading the bags")
    show_warnings(messages)
    return bags


def listed(bag: Any) -> str:
    if isinstance(bag, list):
        return ", ".join(map(str, bag))
    amounts = pd.Series(bag).sort_values(ascending=False, kind="stable")
    if amounts.sum() <= 1 + 1e-6:
        return ", ".join(f"{number(100 * share, 3)}% {name}" for name, share in amounts.items())
    return ", ".join(f"{number(amount, 3)} × {name}" for name, amount in amounts.items())
