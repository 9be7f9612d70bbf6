"""The front door: choosing an example, or bringing a table or a model, which opens on the page that suits it."""

from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any, NoReturn

import streamlit as st

from dashboard import jobs, memory
from dashboard.navigation import FAMILIES, page
from dashboard.source import WHOLE_TABLE, File, Settings, Source
from dashboard.steering import steer
from dashboard.widgets import on_upload
from ltacore.errors import InputError
from ltacore.reading.guessing.offers import offers_criteria
from ltacore.reading.guessing.roles import guess_roles
from ltacore.reading.reader import read_dataset, suited_family
from ltacore.reading.tables import SUFFIXES, Table
from ltacore.studies.examples import EXAMPLES

# Agreeing to lose some rows of one table says nothing of the next.
_NOT_CARRIED = ("allow_drops", "drop_wild")
_LAYOUTS = """**What does your table look like?** It opens on the page that suits it.

| One row is | Headers | A row | Page |
|---|---|---|---|
| A group and how it did | `team,points` | `"Ben, Jade",51.4` | Bags |
| A mixture, with a column for each part | `basil,beans,harvest` | `0,1,7.3` | Bags |
| One member of a group | `blend,bean,rating` | `b1,Rwanda,76.8` | Bags |
| A group whose places have names | `starter,main,rating` | `soup,tart,7` | Bags |
| A list of marks, in no fixed order | `marks,final` | `9; 4; 7,6.2` | Bags |
| Sides and a result, or a race | `home,away,result` | `Eva,Gus,W` | Matches |
| One thing, measured in different units | `rain,shade,yield` | `375,8.9,7.4` | Measures |
| One thing, with marks on one scale | `room,pool,overall` | `3,9,4.6` | Criteria |

Upload CSV, Excel or Parquet of up to 200 MB, or a model file. The Data tab has templates to fill in.
With no outcomes yet, plan your tests at the foot of the Bags page."""


def pick_source(source: Source) -> None:
    family, desk = source.family, memory.desk(source.family)
    own: memory.Desk = {slot: desk[slot] for slot in ("new", "upload", "model") if slot in desk}
    titles = {slot: each.name for slot, each in own.items()}
    examples = {key: example for key, example in EXAMPLES.items() if example.family == family}
    # Examples of one title are one entry, with a choice of data set.
    alike = [key for key, example in examples.items() if source.example and example.title == source.example.title]
    for key, example in examples.items():
        if example.title not in titles.values() or not example.data_set:
            titles[source.slot if key in alike else key] = example.title

    def choose(slot: str) -> None:
        memory.show(desk.get(slot) or Source.of_example(slot))

    def take(name: str, content: bytes) -> None:
        memory.show(Source(name, content, family=family, slot="new"))

    def take_pasted() -> None:
        st.session_state["paste"] = False
        if (text := st.session_state["pasted"]).strip():
            take("pasted rows", text.encode())

    draw = partial(st.selectbox, "Data", titles, list(titles).index(source.slot), titles.__getitem__)
    steer(f"{family}.choice.{[each.identity for each in own.values()]}", source.slot, draw, choose)
    if len(alike) > 1:
        draw = partial(st.selectbox, "Data set", alike, alike.index(source.slot), lambda key: examples[key].data_set)
        steer(f"{family}.data-set", source.slot, draw, choose)
    with st.container(gap="xxsmall"):
        on_upload("Or your own", [*SUFFIXES, "json"], f"{family}.file", take)
        place = st.popover("Paste, or see sample tables", key="paste", type="tertiary", on_change="rerun")
    if place.open:
        with place, st.form("pasting", border=False, width=660):
            with st.container(horizontal=True, vertical_alignment="bottom"):
                st.text_area("Rows copied from a spreadsheet, with the row of headers", key="pasted", height=90)
                st.form_submit_button("Use these rows", on_click=take_pasted, type="primary")
            st.markdown(_LAYOUTS)


def admit(source: Source) -> NoReturn:
    """Give a new file its page and its slot. Until it can be opened, it displaces nothing."""
    if source.is_model:
        move(source, source.model().family, "model")
    if source.usual_roles:  # it came from Python, with its reading
        move(source, source.guessed_roles().family, "upload")
    earlier = _corrected_alike(source)
    if earlier:
        roles = {name: value for name, value in earlier.settings.roles.items() if name not in _NOT_CARRIED}
        family, source.settings = earlier.family, Settings(earlier.settings.file_options, roles)
        source.usual_roles, source.corrected_like = earlier.usual_roles, earlier.name
    else:
        work = partial(_page_for, source.table(), source.family)
        family, source.usual_roles = jobs.once("door", source.version, work, "Finding what the table holds")
        source.change(roles=source.usual_roles)
    move(source, family, "upload")


def move(source: Source, family: str, slot: str) -> NoReturn:
    """The page that it leaves goes back to what it showed before."""
    memory.remove(source)
    memory.show(replace(source, family=family, slot=slot))
    if family == source.family:
        st.rerun()
    st.session_state["notice"] = f"Your file is read as {family}."
    st.switch_page(page(family))


def further_file(source: Source, name: str, label: str) -> File | None:
    """A box for a file that the model is applied to. The file stays with the source until it is removed."""
    on_upload(label, SUFFIXES, f"{source.family}.{name}", lambda *upload: source.look_at(name, File(*upload)))
    if file := source.chosen(name):
        with st.container(horizontal=True, vertical_alignment="center"):
            st.text(file.name)
            st.button("Remove this file", f"remove.{name}", on_click=source.look_at, args=(name, None), type="tertiary")
    return file


def _corrected_alike(source: Source) -> Source | None:
    """An upload with corrections whose columns the new file has, if it is opened in the same way."""
    for family in dict.fromkeys([source.family, *FAMILIES]):
        if (upload := memory.desk(family).get("upload")) and upload.is_corrected:
            with suppress(InputError):
                if (
                    set(replace(source, settings=Settings(upload.settings.file_options)).table().names)
                    == upload.columns
                ):
                    return upload
    return None


def _page_for(table: Table, here: str) -> tuple[str, dict[str, Any]]:
    """The page, and the keywords that keep the table on it. The visitor's own page wins where it will do."""
    suited, unaided = suited_family(table), guess_roles(table, **WHOLE_TABLE)
    # Marks on one scale can be read as measures too.
    will_do = here in ("criteria", unaided.family) and offers_criteria(table, unaided, fewest=2)
    suits_none = suited != "matches" and not ((unaided.target or unaided.ranks) and unaided.columns)
    family = here if will_do or suits_none else suited
    if family == "criteria" and _doubts_family(table):  # a mixture's shares are on one scale too
        family = unaided.family
    return family, {} if family == unaided.family else {"family": family}


def _doubts_family(table: Table) -> bool:
    """Naming a family would silence such a question."""
    with suppress(InputError):
        doubts = read_dataset(table, **WHOLE_TABLE).doubts
        return any("family" in keywords for doubt in doubts for keywords in doubt.answers.values())
    return False
