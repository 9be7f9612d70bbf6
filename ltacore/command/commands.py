"""What each subcommand of `lta` does. Results go to standard output; warnings and progress to standard error."""

import sys
import warnings
from argparse import Namespace
from dataclasses import fields
from pathlib import Path
from typing import Any

import ltacore
from ltacore import progress
from ltacore.command.doubts import as_flags, doubt_lines
from ltacore.command.model_flags import estimator_from
from ltacore.errors import VISIBLE, DataWarning, InputError, quote
from ltacore.export.files import write_atomically
from ltacore.export.spreadsheet import csv_bytes
from ltacore.formatting import number
from ltacore.model import DRAFT
from ltacore.reading.dataset import Dataset
from ltacore.reading.guessing.offers import offered_context, offered_repeats, offers_criteria
from ltacore.reading.preferences import read_preferences, with_preferences
from ltacore.reading.read_back import read_back
from ltacore.reading.reader import FILE_OPTIONS, read_dataset
from ltacore.reading.tables import Table, open_table
from ltacore.reading.templates import template
from ltacore.roles import Roles
from ltacore.workflow.exports import export_caveats
from ltacore.workflow.fitting import check_dataset, fit_dataset
from ltacore.workflow.leftover import explaining_column
from ltacore.workflow.next_tests import bags_in, first_sheet, recall_training, sheet_bytes, sheet_to_fill
from ltacore.workflow.scoring import predict_table
from ltacore.workflow.summary import ensemble_summary, fit_summary, ranking_summary

_MOST_LEFT_OUT = 30
_MOST_OFFERED = 5
_MARKS = "Note: The columns look like marks on one scale. As criteria, they show whether ranks or pairs of them count."


def run(arguments: Namespace) -> None:
    for output in filter(None, (arguments.output, getattr(arguments, "report", None))):
        _check_output(arguments, output)
    command = {"fit": _fit, "predict": _predict, "export": _export, "template": _template, "study": _study}
    command["suggest"] = _suggest
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", DataWarning)  # each command prints them in its own form
        command[arguments.command](arguments)


def _fit(arguments: Namespace) -> None:
    table, given = _table(arguments), _given_roles(arguments)
    # The published objective knows neither gaps nor categories.
    given |= {role: not arguments.paper for role in ("gaps", "categories") if given[role] is None}
    if arguments.preferences and given["target"] is None:
        given["target"] = ""
    dataset = read_dataset(table, family=arguments.family, **given)
    if arguments.preferences:
        if not dataset.roles.judged:
            raise InputError("--preferences stands in for a target, in a table of measures or criteria. Drop --target.")
        dataset = with_preferences(dataset, read_preferences(open_table(arguments.preferences), dataset))
    doubts, said = doubt_lines(dataset.doubts, "Read as"), read_back(dataset)
    model = estimator_from(arguments, dataset)
    _warn(model.properties.attrs["notes"] if arguments.properties else [])
    if sys.stderr.isatty():  # who waits for a fit should see at once if it is the wrong one
        _say(*doubts, *filter(None, said), file=sys.stderr)
    # No result is printed until the model is saved, so that a closed pipe cannot lose it.
    with progress.bar("Fitting", sys.stderr):
        fit_dataset(dataset, model)
    if arguments.output:
        model.save(arguments.output)
    _say(
        *doubts,
        *dataset.describe(),
        *_left_out(dataset, arguments.all),
        *(f"Note: {note}" for note in dataset.notes),
        *[_MARKS] * offers_criteria(table, dataset.roles),
        *_flags_on_offer(dataset),
        "",
        *fit_summary(model, arguments.all),
        *(ranking_summary(model, dataset, arguments.all) if dataset.roles.judged else []),
    )
    _warn(model.warnings_)
    comparison = None
    if arguments.check:
        with progress.bar("Checking", sys.stderr):
            comparison = check_dataset(dataset, model)
        _say("", "Cross-validation:", *comparison.summary().to_string(float_format=number).splitlines())
    if arguments.report:
        ltacore.write_report(model, arguments.report, dataset, comparison)
    from ltacore.evaluation.verdict import verdict

    saved = f"Saved to {arguments.output}" if arguments.output else "Not saved. Add --output MODEL.json to keep it."
    _say("", said.outcome, *verdict(model, comparison).sentences, *filter(None, [said.row, said.left_out]))
    if dataset.predictions and isinstance(model, ltacore.LatentOWA):
        found = ltacore.best_ensembles(model, dataset)
        _say("", f"The best ensemble of each size, by {found.metric}:", *ensemble_summary(found), *found.sentences)
    if rest := explaining_column(model, dataset):
        _say(rest.question, *(f"  {words}: {as_flags(keywords)}" for words, keywords in rest.answers.items()))
    _say("", *["This verdict holds only if the table was read rightly."] * bool(doubts), *doubts, saved)


def _flags_on_offer(dataset: Dataset) -> list[str]:
    """The flags that take up what the notes offer."""
    table, roles = dataset.table, dataset.roles
    flags = ["--drop-wild"] if len(dataset.wild) and not roles.drop_wild else []
    flags += ["--layout criteria"] * offers_criteria(table, roles)
    offers = {"repeats": offered_repeats(table, roles), "context": offered_context(table, roles)[:_MOST_OFFERED]}
    flags += [as_flags({role: names}) for role, names in offers.items() if names]
    return [f"Flags for these notes: {'  '.join(flags)}"] * bool(flags)


def _left_out(dataset: Dataset, in_full: bool) -> list[str]:
    lines = [
        f"  {place}: {reason}" for place, reason in dataset.left_out[: None if in_full else _MOST_LEFT_OUT].to_numpy()
    ]
    more = len(dataset.left_out) - len(lines)
    return ["Left out:", *lines, *[f"  … {more:,} more, which --all prints"] * bool(more)] if lines else []


def _predict(arguments: Namespace) -> None:
    model = _model(arguments)
    if arguments.fill_gaps:
        if "new_gaps" not in model.get_params():
            raise InputError("--fill-gaps applies only to a model of measures.")
        model.set_params(new_gaps="typical")
    table, given = _table(arguments), _given_roles(arguments)
    with progress.bar("Predicting", sys.stderr):
        frame, messages = predict_table(model, table, details=arguments.intervals, level=arguments.level, **given)
    if arguments.intervals and not model.has_intervals_:
        messages.append("The model has no intervals. Fit it with --intervals.")
    _warn(messages)
    _deliver(csv_bytes(frame), arguments.output)


def _suggest(arguments: Namespace) -> None:
    if not arguments.model:
        return _first_batch(arguments)
    model = _model(arguments)
    if not isinstance(model, ltacore.LatentOWA):
        raise InputError("Only a model of bags with named members can suggest bags to test.")
    tables, bags, messages = {}, dict.fromkeys(("candidates", "tested")), []
    for name in bags:
        if path := getattr(arguments, name):
            tables[name] = _table(arguments, path)
            bags[name], unread = bags_in(model, tables[name], **_given_roles(arguments))
            messages += unread
    if arguments.tested:
        recall_training(model, tables["tested"])
    wishes = _wishes(arguments, arguments.members or model.counts_.index.tolist())
    with progress.bar("Choosing", sys.stderr):
        batch = model.suggest(arguments.count, *bags.values(), **wishes, warn=False)
    if len(batch) < arguments.count:
        messages.append(f"Only {len(batch):,} bags are allowed and untested.")
    if not arguments.tested:
        messages.append("A model file does not know which bags were tested. To avoid them, add --tested FILE.")
    _warn(messages)
    _deliver(
        sheet_bytes(sheet_to_fill(batch["members"], model.roles, tables.get("tested")), model.roles), arguments.output
    )


def _first_batch(arguments: Namespace) -> None:
    if not arguments.members or arguments.tested or arguments.candidates:
        raise InputError("Name a model file or, for a first batch, give --members A,B,C and no files.")
    batch = ltacore.LatentOWA().suggest(arguments.count, **_wishes(arguments, arguments.members), warn=False)
    _warn([f"Only {len(batch):,} bags are allowed."] * (len(batch) < arguments.count))
    _deliver(first_sheet(batch["members"]), arguments.output)


def _wishes(arguments: Namespace, members: list[Any]) -> dict[str, Any]:
    names = ("aim", "sizes", "include", "exclude", "members")
    wishes = {name: value for name in names if (value := getattr(arguments, name))}
    bounds = dict(arguments.shares or ())
    if every := bounds.pop("", None):
        bounds = {name: every for name in members if name not in wishes.get("exclude", ())} | bounds
    return wishes | {"bounds": bounds or None}


def _export(arguments: Namespace) -> None:
    if (what := {"xlsx": "workbook", "html": "report"}.get(arguments.to)) and not arguments.output:
        raise InputError(f"A {what} cannot be printed. Add --output FILE.{arguments.to}.")
    model = _model(arguments)
    options = {name: value for name in ("dialect", "table", "keys") if (value := getattr(arguments, name)) is not None}
    if options and arguments.to != "sql":
        raise InputError(f"--{next(iter(options))} applies only to SQL.")
    if model.has_sql and arguments.to in ("sql", "xlsx"):
        caveats = export_caveats(model, arguments.file and open_table(arguments.file))
        _warn(caveats.sql if arguments.to == "sql" else caveats.workbook)
    elif arguments.file:
        raise InputError("--try-on applies only to the query and the workbook of measures or criteria.")
    if arguments.to == "xlsx":
        return _deliver(model.workbook(), arguments.output)
    if arguments.to == "html":
        return ltacore.write_report(model, arguments.output)
    if arguments.to == "leaderboard":
        if model.kind != "matches":
            raise InputError("Only a model of matches or contests has a leaderboard.")
        return _deliver(csv_bytes(model.leaderboard()), arguments.output)
    if arguments.to == "mobius":
        if model.kind != "criteria":
            raise InputError("Only a model of criteria has Möbius coefficients.")
        return _deliver(csv_bytes(model.mobius_sheet()), arguments.output)
    if not model.has_sql:
        raise InputError("Only a model of measures or criteria can be exported as SQL. Export a workbook (xlsx).")
    _deliver(model.to_sql(**options).encode(), arguments.output)


def _template(arguments: Namespace) -> None:
    _deliver(template(arguments.layout), arguments.output)


def _study(arguments: Namespace) -> None:
    from ltacore.studies.catalogue import STUDIES, rerun

    if arguments.name is None:
        width = max(map(len, STUDIES))
        return _say(*(f"{name:<{width}}  {study.title}" for name, study in STUDIES.items()))
    with progress.bar(arguments.name, sys.stderr):
        path = rerun(arguments.name, arguments.small, arguments.output)
    _say(f"Saved to {path}")


def _model(arguments: Namespace) -> Any:
    model = ltacore.load_model(arguments.model)
    _warn([DRAFT] * model.draft_)
    return model


def _table(arguments: Namespace, path: Path | None = None) -> Table:
    return open_table(path or arguments.file, **{option: getattr(arguments, option) for option in FILE_OPTIONS})


def _given_roles(arguments: Namespace) -> dict[str, Any]:
    return {field.name: getattr(arguments, field.name, None) for field in fields(Roles)}


def _check_output(arguments: Namespace, output: Path) -> None:
    """Refuse before the work is done."""
    if output is not arguments.output and arguments.output and output.resolve() == arguments.output.resolve():
        raise InputError("The model and its report need a file each.")
    if output.is_dir() or not output.absolute().parent.is_dir():
        raise InputError(f"Cannot write {quote(output, 200)}: it must be a file in a folder that exists.")
    files = ("file", "model", "properties", "preferences", "tested", "candidates")
    inputs = [path for name in files if (path := getattr(arguments, name, None))]
    if output.is_file() and any(path.exists() and output.samefile(path) for path in inputs):
        raise InputError(f"The output {quote(output, 200)} is also an input. Choose another name.")
    if arguments.command in ("template", "suggest") and output.is_file():
        raise InputError(f"{quote(output, 200)} exists, and may hold your data. Choose another name.")


def _deliver(content: bytes, output: Path | None) -> None:
    """Write the file, or print it as UTF-8 without the byte-order mark that only Excel wants."""
    if output:
        write_atomically(output, content)
    else:
        sys.stdout.buffer.write(content.removeprefix(b"\xef\xbb\xbf"))


def _say(*lines: str, file: Any = None) -> None:
    for line in lines:
        print(line.translate(VISIBLE), file=file or sys.stdout)


def _warn(messages: list[str]) -> None:
    _say(*(f"Warning: {message}" for message in messages), file=sys.stderr)
