"""The price of an opinion: a fit that was kept under a name, beside the one on screen."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import asdict, replace
from functools import partial
from typing import Any
from zlib import crc32

import pandas as pd
import streamlit as st
from sklearn.base import clone

from dashboard import jobs
from dashboard.source import KeptFit, Source
from dashboard.views.fitting import fit_for_page
from dashboard.views.pins import show_pins
from dashboard.views.scene import Scene
from dashboard.widgets import as_text, show_chart, show_error, show_grid, show_table
from ltacore.charts.check import price_chart
from ltacore.charts.ranks import moves_chart
from ltacore.charts.report import Section
from ltacore.display import in_words
from ltacore.errors import InputError, quote
from ltacore.evaluation.compare import Comparison
from ltacore.evaluation.price import price
from ltacore.evaluation.side_by_side import rank_moves
from ltacore.model import Model
from ltacore.reading.dataset import Dataset, build_dataset
from ltacore.reading.preferences import with_preferences
from ltacore.reading.tables import read_table
from ltacore.workflow.fitting import check_dataset

_MOST_KEPT = 5  # docs/guide/steering.md states it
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
    earlier = _earlier(scene, name)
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
        figures = scene.family.model_charts(replace(scene, behind=earlier.model, behind_name=name))
        figures.pop("ranks", None)
        show_grid({f"both-{key}": chart for key, chart in figures.items()}, 4 if len(figures) > 6 else 3)
        st.markdown("**What differs**")
        show_table(differences, "differences")


def kept_section(scene: Scene) -> list[Section]:
    """For the report: the comparison with the fit that was kept last, if that differs."""
    if scene.dataset is None or (name := next(reversed(scene.source.kept_fits), None)) is None:
        return []
    title = f"Compared with {quote(name)}"
    try:
        earlier = _earlier(scene, name)
    except InputError as error:
        return [Section(title, [str(error)])]
    if (differences := _differences(earlier, scene)).empty:
        return []
    words, tables, charts = [], {"what differs": differences}, []
    if (moved := _moved(earlier, scene)) is not None:
        moves, count = moved
        words.append(f"{len(moves):,} of {count:,} ranks have moved.")
        if len(moves):
            tables["ranks that move"] = moves.head(1000).reset_index()
            charts.append(moves_chart(moves.head(_MOST_MOVES), name, count))
    checked = (
        jobs.results(f"{scene.source.family}.kept.check").get(scene.source.kept_fits[name]),
        scene.known_comparison(),
    )
    if checked[0] and checked[1] and earlier.dataset and not scene.model.judged_:
        with suppress(InputError):  # the two were not checked on the same rows
            words.append(price(earlier.dataset, checked[0], scene.dataset, checked[1]).in_words(quote(name)))
    return [Section(title, words, charts, tables)]


def _earlier(scene: Scene, name: str) -> Scene:
    source, kept = scene.source, scene.source.kept_fits[name]
    data, model = _fit_job(source, kept, partial(_refit, source, kept)).result("Fitting the kept model again")
    earlier = replace(scene, model=model, dataset=data)
    if data.kind != scene.model.kind or earlier.target_name != scene.target_name:
        raise InputError(f"{quote(name)} was fitted to another target or kind of data, so the two cannot be compared.")
    return earlier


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
    data = with_preferences(data, kept.settings.choices.get("answers", ())) if data.roles.judged else data
    return data, fit_for_page(data, clone(kept.estimator))


def _differences(earlier: Scene, scene: Scene) -> pd.DataFrame:
    def described(each: Scene) -> dict[str, str]:
        assert each.dataset is not None
        roles = {f"reading: {role}": value for role, value in asdict(each.dataset.roles).items() if role != "ignored"}
        values = each.model.get_params() | roles | {"reading: file": each.dataset.table.describe()}
        if answers := each.dataset.preferences:  # the checksum tells equally many apart
            values["answers"] = f"{len(answers):,} (checksum {crc32(repr(answers).encode()) % 10_000:04})"
        shown = (name for name in values if name not in ("warm_start", "solver"))
        return {labels.get(name, name.replace("_", " ")): in_words(values[name]) for name in shown}

    labels = {each.parameter: each.label for each in scene.family.controls(scene.dataset)} if scene.dataset else {}
    table = pd.DataFrame({"kept": described(earlier), "now": described(scene)}).fillna("")
    return table[table["kept"] != table["now"]].reset_index(names="setting")


def _show_price(earlier: Scene, scene: Scene, kept: KeptFit, name: str) -> None:
    old, new = earlier.dataset, scene.dataset
    assert old is not None and new is not None
    if scene.model.judged_:
        st.write(f"This fit rests on {len(new.preferences):,} answers, and the kept one on {len(old.preferences):,}.")
        return
    before = _check_job(scene.source, kept, partial(check_dataset, old, earlier.model))
    show_price(earlier, scene, before, quote(name), "price")


def show_price(earlier: Scene, scene: Scene, before: jobs.Job[Comparison], name: str, key: str) -> None:
    """What the fit on screen costs against an earlier one, which the job `before` checks."""
    old, new = earlier.dataset, scene.dataset
    assert old is not None and new is not None
    if scene.is_interim:
        st.write("The held-out error follows once this fit has finished.")
    elif (after := scene.comparison()).ready("Checking this fit") and before.ready("Checking the other fit"):
        try:
            work = partial(price, old, before.result(), new, after.result())
            found = scene.once("price", (before, scene.key), work)
        except InputError as error:
            show_error(error)
            return
        st.write(as_text(found.in_words(name)))
        show_chart(price_chart(found, name), key)


def _moved(earlier: Scene, scene: Scene) -> tuple[pd.DataFrame, int] | None:
    """The ranks that differ, and the number of all."""
    before, after = scene.family.ranked(earlier), scene.family.ranked(scene)
    if before is None or after is None:
        return None
    moves = rank_moves(before, after, scene.model.lower_is_better)
    return moves[moves["move"] != 0], len(moves)


def _show_moves(earlier: Scene, scene: Scene, name: str) -> None:
    if (moved := _moved(earlier, scene)) and moved[0].empty:
        st.write("No rank has moved.")
    elif moved:
        show_chart(moves_chart(moved[0].head(_MOST_MOVES), name, moved[1]), "moves")
