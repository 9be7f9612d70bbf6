"""The price of an opinion: a fit that was kept under a name, beside the one on screen."""

from collections.abc import Callable
from dataclasses import asdict, replace
from functools import partial
from typing import Any

import pandas as pd
import streamlit as st
from sklearn.base import clone

from dashboard import jobs
from dashboard.source import KeptFit, Source
from dashboard.views.fitting import fit_for_page
from dashboard.views.pins import show_pins
from dashboard.views.scene import Scene, compare_on
from dashboard.widgets import as_text, show_chart, show_error, show_grid, show_table
from ltacore.charts.check import price_chart
from ltacore.charts.ranks import moves_chart
from ltacore.display import in_words
from ltacore.errors import InputError, quote
from ltacore.evaluation.compare import Comparison
from ltacore.evaluation.price import price
from ltacore.evaluation.side_by_side import rank_moves
from ltacore.model import Model
from ltacore.reading.dataset import Dataset, build_dataset
from ltacore.reading.tables import read_table

_MOST_KEPT = 5  # docs/dashboard.md states it
_MOST_MOVES = 10


def keep_button(scene: Scene) -> None:
    source = scene.source
    options: dict[str, Any] = {"icon": ":material/push_pin:", "disabled": scene.is_interim, "on_change": "rerun"}
    if (place := st.popover("Keep", key=f"keep.{source.family}", **options)).open:
        with place, st.form("keep", border=False):
            st.caption("Keep this fit under a name, to see what a change to it costs.")
            st.text_input("Name of this fit", placeholder=_free_name(source), max_chars=40, key="keep.name")
            st.form_submit_button("Keep this fit", on_click=_keep, args=(scene,), type="primary")


def show(scene: Scene) -> None:
    source = scene.source
    with st.container(horizontal=True, vertical_alignment="center"):
        names = list(reversed(source.kept_fits))
        options = {"label_visibility": "collapsed", "width": 260, "key": f"compared.{names}"}
        name = st.selectbox("Kept fit", names, **options)  # type: ignore[call-overload]
        kept = source.kept_fits[name]
        st.button(
            "Go back to it", on_click=setattr, args=(source, "settings", kept.settings), icon=":material/history:"
        )
        st.button("Remove it", on_click=_remove, args=(source, name), type="tertiary", icon=":material/close:")
    data, model = _fit_job(source, kept, partial(_refit, source, kept)).result("Fitting the kept model again")
    earlier = replace(scene, model=model, dataset=data)
    if data.kind != scene.model.kind or earlier.target_name != scene.target_name:
        raise InputError(f"{quote(name)} was fitted to another target or kind of data, so the two cannot be compared.")
    if (differences := _differences(earlier, scene)).empty:
        st.write(as_text(f"This is still {quote(name)}. Change a pin, a setting or the reading to see what it costs."))
    else:
        left, right = st.columns(2, gap="medium")
        with left:
            _show_price(earlier, scene, kept, name)
        with right:
            _show_moves(earlier, scene, name)
    show_pins(scene)
    if not differences.empty:
        st.caption(as_text(f"Blue is the fit on screen, and orange is {quote(name)}."))
        figures = scene.family.model_charts(replace(scene, behind=model, behind_name=name))
        figures.pop("ranks", None)
        show_grid({f"both-{key}": chart for key, chart in figures.items()}, 4 if len(figures) > 6 else 3)
        st.markdown("**What differs**")
        show_table(differences, "differences")


def _free_name(source: Source) -> str:
    return next(name for count in range(1, _MOST_KEPT + 2) if (name := f"Fit {count}") not in source.kept_fits)


def _keep(scene: Scene) -> None:
    source, data, model = scene.source, scene.dataset, scene.model
    assert data is not None
    name = st.session_state["keep.name"].strip() or _free_name(source)
    source.kept_fits.pop(name, None)
    if len(source.kept_fits) == _MOST_KEPT:
        oldest = next(iter(source.kept_fits))
        del source.kept_fits[oldest]
        st.toast(as_text(f"At most {_MOST_KEPT} fits are kept, so {quote(oldest)} has made room."))
    source.kept_fits[name] = kept = KeptFit(source.history[-1], data.roles, clone(model))
    _fit_job(source, kept, lambda: (data, model)).wait(1)
    if known := scene.known_comparison():
        _check_job(source, kept, lambda: known).wait(1)
    st.session_state[f"keep.{source.family}"] = False
    st.toast(as_text(f"Kept as {quote(name)}. Change anything, and open Compare."))


def _remove(source: Source, name: str) -> None:
    source.kept_fits.pop(name, None)


def _fit_job(
    source: Source, kept: KeptFit, work: Callable[[], tuple[Dataset, Model]]
) -> jobs.Job[tuple[Dataset, Model]]:
    return jobs.start(f"{source.family}.kept.fit", kept, work, _MOST_KEPT, "fit")


def _check_job(source: Source, kept: KeptFit, work: Callable[[], Comparison]) -> jobs.Job[Comparison]:
    return jobs.start(f"{source.family}.kept.check", kept, work, _MOST_KEPT, "check")


def _refit(source: Source, kept: KeptFit) -> tuple[Dataset, Model]:
    data = build_dataset(read_table(source.content, source.name, **kept.settings.file_options), kept.roles)
    return data, fit_for_page(data, clone(kept.estimator))


def _differences(earlier: Scene, scene: Scene) -> pd.DataFrame:
    def described(each: Scene) -> dict[str, str]:
        assert each.dataset is not None
        roles = {f"reading: {role}": value for role, value in asdict(each.dataset.roles).items() if role != "ignored"}
        values = each.model.get_params() | roles | {"reading: file": each.dataset.table.describe()}
        return {name: in_words(value) for name, value in values.items() if name not in ("warm_start", "solver")}

    table = pd.DataFrame({"kept": described(earlier), "now": described(scene)})
    return table[table["kept"] != table["now"]].reset_index(names="setting")


def _show_price(earlier: Scene, scene: Scene, kept: KeptFit, name: str) -> None:
    old, new = earlier.dataset, scene.dataset
    assert old is not None and new is not None
    before = _check_job(scene.source, kept, partial(compare_on, old, earlier.model))
    if scene.is_interim:
        st.write("The held-out error follows once this fit has settled.")
    elif (after := scene.comparison()).ready("Checking this fit") and before.ready("Checking the kept fit"):
        try:
            work = partial(price, old, before.result(), new, after.result())
            found = scene.once("price", (kept, scene.key), work)
        except InputError as error:
            show_error(error)
            return
        st.write(as_text(found.in_words(quote(name))))
        show_chart(price_chart(found, name), "price")


def _show_moves(earlier: Scene, scene: Scene, name: str) -> None:
    before, after = scene.family.ranked(earlier), scene.family.ranked(scene)
    if before is None or after is None:
        return
    moves = rank_moves(before, after, scene.model.lower_is_better)
    if (moved := moves[moves["move"] != 0]).empty:
        st.write("No rank has moved.")
    else:
        show_chart(moves_chart(moved.head(_MOST_MOVES), name, len(moves)), "moves")
