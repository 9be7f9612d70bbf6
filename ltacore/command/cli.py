"""The `lta` command: its arguments and its exit status. The work is in `commands`, which is slow to import."""

import argparse
import csv
import os
import sys
from collections.abc import Callable, Sequence
from functools import partial
from importlib.metadata import version
from pathlib import Path
from typing import Any, NoReturn

from ltacore import limits
from ltacore.command.doubts import doubt_lines
from ltacore.command.serve import LOOPBACK, Opening, serve
from ltacore.errors import VISIBLE, InputError, MostRowsLeftOut, quote
from ltacore.roles import ALL_LAYOUTS

_MARKS = {"comma": ",", "point": ".", "semicolon": ";", "tab": "\t", "\\t": "\t", "bar": "|", "space": " "}
_MARKS |= {"newline": "\n", "none": ""}


def main(argv: Sequence[str] | None = None) -> int:
    words = list(sys.argv[1:] if argv is None else argv)
    if not words or (words[0].startswith("-") and words[0] not in ("-h", "--help", "--version")):
        words.insert(0, "serve")
    for stream in (sys.stdout, sys.stderr):
        getattr(stream, "reconfigure", dict)(errors="backslashreplace")  # for a terminal that cannot show a name
    try:
        _run(words)
    except InputError as error:
        flag = " The flag for that is --allow-drops." * isinstance(error, MostRowsLeftOut)
        lines = [line.translate(VISIBLE) for line in (f"lta: {error}{flag}", *doubt_lines(error.doubts)) if line]
        # A program that reads the message can count on one line.
        print("\n".join(lines) if sys.stderr.isatty() else " ".join(map(str.strip, lines)), file=sys.stderr)
        return 2
    except BrokenPipeError:  # as after `| head`
        _abandon_output()
    except OSError as error:
        subject = quote(error.filename, 200) if error.filename else "the output"
        print(f"lta: Cannot use {subject}: {error.strerror or error}.", file=sys.stderr)
        if not error.filename:
            _abandon_output()
        return 2
    except KeyboardInterrupt:
        return 130
    return 0


def _run(words: list[str]) -> None:
    try:
        arguments = _parser().parse_args(words)
        if arguments.command == "serve":
            opening = arguments.file and Opening.of_file(arguments.file)
            return serve(arguments.port, arguments.address, not arguments.no_browser, opening)
        from ltacore.command.commands import run

        run(arguments)
    finally:
        sys.stdout.flush()


def _abandon_output() -> None:
    """Python would fail a second time when it flushes the output at exit."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise InputError(f"{message}. See “{self.prog} --help”.")


def _parser() -> argparse.ArgumentParser:
    parser = _Parser(prog="lta", description="Learn how parts combine into a whole. Alone, lta opens the dashboard.")
    parser.add_argument("--version", action="version", version=f"lta {version('ltacore')}")
    commands = parser.add_subparsers(dest="command", metavar="COMMAND", required=True)

    def command(name: str, purpose: str, example: str) -> argparse.ArgumentParser:
        description = f"{purpose[0].upper()}{purpose[1:]}."
        return commands.add_parser(name, help=purpose, description=description, epilog=f"Example: lta {name} {example}")

    add = command("serve", "open the dashboard", "teams.csv --port 8600").add_argument
    add("file", nargs="?", type=Path, metavar="FILE", help="a table or a model to open, in your browser alone")
    add("--port", type=partial(_whole, low=1, high=65_535), metavar="N", help="the first free one from 8501 by default")
    add("--address", default=LOOPBACK[0], metavar="A", help="where to listen; only this computer by default")
    add("--no-browser", action="store_true", help="do not open a browser")

    fit = command("fit", "fit a model to a table", "teams.csv --target result --output model.json")
    fit.add_argument("file", type=Path, metavar="FILE", help="CSV, TSV, Excel or Parquet")
    fit.add_argument("--target", metavar="COLUMN", help="what to predict: numbers, times, yes and no, labels, or none")
    fit.add_argument("--preferences", type=Path, metavar="FILE", help="without a target: pairs or rankings of rows")
    fit.add_argument("--ranks", metavar="COLUMN", help="without a target: a column that ranks some rows, from 1")
    fit.add_argument("--output", "--out", type=Path, metavar="MODEL.json", help="where to save the model")
    fit.add_argument("--check", action="store_true", help="also cross-validate the model against its baselines")
    fit.add_argument("--report", type=Path, metavar="FILE.html", help="also write the verdict, charts and tables")
    fit.add_argument("--all", action="store_true", help="print long lists in full: scores, and what was left out")
    add = _add_reading(fit)
    add("--family", choices=("bags", "matches", "measures", "criteria"), help="what the table holds")
    add("--exclude", dest="ignored", type=_names, action="extend", metavar="A,B", help="columns to leave out")
    add("--labels", type=_names, metavar="LOW,…,HIGH", help="the order of a target in words")
    add("--combine", choices=("vote", "mean"), help="predictions: how an ensemble joins them")
    add("--given-scores", action="store_true", default=None, help="the members are scores: learn only the operator")
    add("--sample-weight", metavar="COLUMN", help="how much each row counts")
    add("--group", metavar="COLUMN", help="rows of one group share an effect, and stay in one fold of --check")
    add("--context", type=_names, action="extend", metavar="A,B", help="columns such as a batch or a season")
    add("--repeats", type=_names, action="extend", metavar="A,B", help="replicate columns of the target")
    add("--gaps", action=argparse.BooleanOptionalAction, help="use rows that lack a measure; on by default")
    add("--categories", action=argparse.BooleanOptionalAction, help="use words as measures; on by default")
    add("--as-category", type=_names, action="extend", metavar="A,B", help="columns whose numbers are only codes")
    add("--ordered", dest="orders", type=_order, action="append", metavar="A=LOW,…,HIGH", help="a measure's words")
    add("--drop-wild", action="store_true", default=None, help="leave out the rows with wild cells, such as -999")
    add("--against", dest="target_against", metavar="COLUMN", help="matches: the second side's score")
    add("--result", choices=("wins", "margin", "counts"), help="matches: who won, by how much, or how often")
    add("--sets", type=_names, metavar="A,B", help="matches: the sets' scores, both sides' in turn or a 6-2 in each")
    add("--periods", type=_names, metavar="A,B", help="matches: the same for scores that add up")
    add("--mirrored", action=argparse.BooleanOptionalAction, help="matches: each is listed from both sides")
    add("--drawn", metavar="COLUMN", help="matches: a column that ticks or counts the draws")
    add("--standings", type=_names, metavar="A,B", help="contests: the columns of places, of points or of the winner")
    add("--finish", choices=("order", "places", "points", "winner"), help="contests: what tells how the sides finished")
    add("--allow-drops", action="store_true", default=None, help="fit even if most rows are left out")
    _add_settings(fit)

    predict = command("predict", "print a table with the model's predictions, as CSV", "model.json new.csv")
    predict.add_argument("model", type=Path, metavar="MODEL.json", help="a saved model")
    predict.add_argument("file", type=Path, metavar="FILE", help="new rows; bags may come in any layout")
    predict.add_argument("--intervals", action="store_true", help="add the columns low, high and note")
    predict.add_argument("--level", type=float, default=0.9, metavar="P", help="of the intervals; 0.9 by default")
    predict.add_argument("--fill-gaps", action="store_true", help="a gap that training never saw counts as typical")
    predict.add_argument("--output", type=Path, metavar="FILE", help="write a file that Excel opens, and print nothing")
    _add_reading(predict)

    suggest = command("suggest", "print the bags to test next, as a sheet to fill in", "model.json --tested teams.csv")
    add = suggest.add_argument
    add("model", nargs="?", type=Path, metavar="MODEL.json", help="a saved model of bags; without it, a first batch")
    add("--members", type=_names, action="extend", metavar="A,B", help="the members that take part")
    add("--shares", type=_shares, action="append", metavar="[A=]LOW:HIGH", help="bounds on all or one, as in 0.1:0.7")
    add("-n", "--n", "--count", dest="count", type=int, default=10, metavar="N", help="how many; 10 by default")
    add("--aim", choices=("best", "learn"), default="best", help="find the best bag, or learn the scores and operator")
    add(
        "--tested", type=Path, metavar="FILE", help="bags to avoid, such as the training table, whose columns it copies"
    )
    add("--candidates", type=Path, metavar="FILE", help="choose only among these bags")
    add("--sizes", type=_sizes, metavar="N,N-N", help="numbers of members; those of the training bags by default")
    add("--include", type=_names, action="extend", metavar="A,B", help="members that each bag must hold")
    add("--exclude", type=_names, action="extend", metavar="A,B", help="members that none may hold")
    add("--output", type=Path, metavar="FILE", help="write a file that Excel opens, and print nothing")
    _add_reading(suggest)

    add = command(
        "export", "write a model as a query, a workbook or a report", "model.json --to xlsx --output score.xlsx"
    ).add_argument
    add("model", type=Path, metavar="MODEL.json", help="a saved model")
    add(
        "--to",
        choices=("sql", "xlsx", "mobius", "html", "leaderboard"),
        required=True,
        help="sql and mobius are not for bags or matches; a leaderboard is of matches",
    )
    add("--output", type=Path, metavar="FILE", help="needed for xlsx and html; sql is printed without it")
    add("--try-on", dest="file", type=Path, metavar="FILE", help="a table on whose cells the formulas are tried")
    add("--dialect", type=str.lower, metavar="NAME", help="of SQL, such as postgres, mysql, bigquery or snowflake")
    add("--table", metavar="NAME", help="the table that the query reads; data by default")
    add("--keys", type=_names, action="extend", metavar="A,B", help="columns that the query returns as well")

    add = command("template", "print a small table in one layout, to fill in", "long --output teams.csv").add_argument
    add("layout", choices=ALL_LAYOUTS)
    add("--output", type=Path, metavar="FILE", help="write a file that Excel opens, and print nothing")

    add = command("study", "rerun one of the papers' experiments", "noise --small").add_argument
    add("name", nargs="?", metavar="NAME", help="without it, the studies are listed")
    add("--small", action="store_true", help="a quick version")
    add("--output", type=Path, metavar="FILE", help="where to write the result")
    return parser


def _add_reading(parser: argparse.ArgumentParser) -> Callable[..., Any]:
    add = parser.add_argument_group("reading the table", "Whatever is not given is guessed.").add_argument
    add("--sheet", metavar="NAME", help="of a workbook")
    add("--encoding", metavar="NAME", help="such as utf-8, cp1250 or shift_jis")
    add("--separator", type=_mark, metavar="MARK", help="between columns: a character, tab, space or none")
    add("--header-line", type=int, metavar="N", help="the line of the column names, or 0 if there is none")
    add("--decimal", type=_mark, metavar="MARK", help="the decimal mark: point or comma")
    add("--layout", choices=ALL_LAYOUTS, metavar="L", help=", ".join(ALL_LAYOUTS))
    add("--columns", type=_names, action="extend", metavar="A,B", help="the measures, or the columns of members")
    add("--member-separator", type=_mark, metavar="MARK", help="list layout: between members")
    add("--bag-id", metavar="COLUMN", help="long layout: which bag a row belongs to")
    add("--amount", metavar="COLUMN", help='long layout: how much of the member; "" for no such column')
    add("--amounts", type=_names, metavar="A,B", help="slots layout: each slot's column of amounts")
    add("--listed-amounts", action=argparse.BooleanOptionalAction, help="list layout: members come as in resin 30%%")
    add("--same", type=_named, action="append", metavar="TYPED=NAME", help="two spellings of one member")
    add("--byes", type=_names, metavar="A,B", help="matches: names that stand for no opponent")
    add("--amount-kind", choices=("counts", "shares"), help="whether 50 is fifty members, or a part of the whole")
    add("--missing", type=_codes, action="append", metavar="[A=]CODES", help="what stands for a gap, such as -999")
    add("--role", metavar="COLUMN", help='one row a member: its role, such as goalkeeper; "" for no such column')
    add("--slot-roles", action=argparse.BooleanOptionalAction, help="whether the slots' names are roles")
    add("--empty-slot", metavar="WORD", help='slots layout: what stands in unused slots; "" for nothing')
    add("--opponents", type=_names, action="extend", metavar="A,B", help="matches: the second side, against --columns")
    add("--side", metavar="COLUMN", help="match-long layout: a player's side; --bag-id names the match")
    add("--sides", type=_names, metavar="FIRST,SECOND", help="matches: what the sides are called, such as home,away")
    add("--time", metavar="COLUMN", help='matches: dates, or numbers that give the order; "" for no such column')
    add("--day-first", action=argparse.BooleanOptionalAction, help="whether 03/04/2024 is in April")
    return add


def _add_settings(parser: argparse.ArgumentParser) -> None:
    """`setting_flags` then holds each one's flag, by the name under which it is stored."""
    flags: dict[str, str] = {}
    parser.set_defaults(setting_flags=flags)

    def group(*heading: str) -> Callable[..., Any]:
        add = parser.add_argument_group(*heading).add_argument
        return lambda flag, **options: flags.setdefault(add(flag, **options).dest, flag)

    add = group("the model", "Whatever is not given is learned from the data.")
    add("--paper", action="store_true", help="the published objective, for data from 0 to 1")
    add("--outcome", choices=("auto", "number", "binary", "ordered"), help="the kind of target")
    add("--response", action=argparse.BooleanOptionalAction, help="whether the outcome's scale may bend")
    add("--lower-is-better", action="store_true", default=None, help="a low outcome is good, as a time is")
    add("--higher-is-better", dest="lower_is_better", action="store_false", default=None, help="a high one is")
    add("--knots", dest="n_knots", type=_setting, metavar="N", help="all knots for bags, inner knots for measures")
    add("--intervals", action=argparse.BooleanOptionalAction, help="by default, only with automatic settings")
    add("--rescale", action=argparse.BooleanOptionalAction, help="any scale for given scores or --paper's measures")
    add("--seed", dest="random_state", type=partial(_whole, low=0, high=2**32 - 1), metavar="N", help="0 by default")
    add = group("for bags and matches")
    add("--order", type=int, metavar="K", help="of the spline: 2 is piecewise linear")
    add("--gamma", type=_setting, metavar="X", help="γ, the pull of the weights toward a mean")
    add("--shrinkage", type=_setting, metavar="X", help="the pull of the scores toward their centre")
    add("--size-terms", action=argparse.BooleanOptionalAction, help="whether a bag's size may matter")
    add("--synergy", action=argparse.BooleanOptionalAction, help="whether pairs of members have effects of their own")
    add("--role-effects", action="store_true", default=None, help="let a member be better in one role than in another")
    add("--bounds", type=float, nargs=2, metavar=("LOW", "HIGH"), help="the ends of the scores' scale")
    add("--draws", type=_setting, metavar="N", help="how many draws from the posterior the intervals rest on")
    add("--pin-score", dest="pinned_scores", type=_score, action="append", metavar="NAME=X", help="fix a score")
    add("--pin-weights", dest="pinned_weights", type=_operator, metavar="W", help="min, mean, max, or weights: 3,2,1")
    add("--properties", type=Path, metavar="FILE", help="a table of the constituents' properties")
    add("--properties-sheet", metavar="NAME", help="if that table is in a workbook")
    add("--property-names", metavar="COLUMN", help="the column of that table that names the constituents")
    add("--advantage", action=argparse.BooleanOptionalAction, help="whether a match's first side may have one")
    add("--drift", type=_setting, metavar="X", help="how far form changes over all matches; 0 ignores the time")
    add = group("for criteria", "--gamma and --knots apply too.")
    add("--operator", choices=("auto", "mean", "owa", "wowa", "choquet"), help="auto takes the simplest that will do")
    add = group("for measures")
    add("--degree", type=int, metavar="P", help="of the calibration curves")
    add("--smoothness", type=_setting, metavar="X", help="the pull of the curves toward straight lines")
    add("--lambda-w", type=_setting, metavar="X", help="λ_w, the pull toward equal weights")
    add("--lambda-c", type=float, metavar="X", help="λ_c, the paper's penalty on steep curves")
    add("--rising", type=_names, action="extend", metavar="A,B", help="measures that must raise the prediction")
    add("--falling", type=_names, action="extend", metavar="A,B", help="measures that must lower it")
    shapes = "rising, falling, diminishing, growing, peak or valley"
    add("--shape", dest="shapes", type=_named, action="append", metavar="A=SHAPE", help=shapes)
    add("--weight", dest="weight_bounds", type=_weight, action="append", metavar="A=W", help="0.3, or from 0.1:0.4")
    add("--pin-curve", dest="curve_pins", type=_pins, action="append", metavar="A=X:Y,…", help="its value Y at X")
    add("--outcome-range", type=float, nargs=2, metavar=("LOW", "HIGH"), help="which no prediction may leave")
    add("--robust", action=argparse.BooleanOptionalAction, help="keep wild cells from steering; on by default")
    add("--generator", type=_setting, metavar="G", help="arithmetic, geometric, harmonic, a number, power or spline")
    add("--solver", metavar="S", help="convex or cma")
    add("--free-ends", action=argparse.BooleanOptionalAction, help="learn the range of the predictions")


def _names(text: str) -> list[str]:
    """Names parted by commas. One that holds a comma goes in double quotes."""
    return [name.strip() for name in next(csv.reader([text], skipinitialspace=True), []) if name.strip()]


def _codes(text: str) -> tuple[str, list[str]]:
    """A column, or "" for all, and the words after its equals sign."""
    name, _, words = text.partition("=") if "=" in text else ("", "", text)
    return name.strip(), _names(words)


def _order(text: str) -> tuple[str, list[str]]:
    if not _codes(text)[0]:
        raise argparse.ArgumentTypeError("must name the column and its words, as in size=small,medium,large")
    return _codes(text)


def _named(text: str) -> tuple[str, str]:
    """A name, which may hold an equals sign itself, and what follows the last one."""
    name, _, value = text.rpartition("=")
    if not name.strip() or not value.strip():
        raise argparse.ArgumentTypeError(f"needs a name, an equals sign and a value, not {quote(text)}")
    return name.strip(), value.strip()


def _number(text: str) -> float:
    try:
        return float(text)
    except ValueError:
        raise argparse.ArgumentTypeError(f"{quote(text)} is not a number") from None


def _score(text: str) -> tuple[str, float]:
    name, value = _named(text)
    return name, _number(value)


def _operator(text: str) -> str | list[float]:
    return text if text.isalpha() else list(map(_number, text.split(",")))


def _weight(text: str) -> tuple[str, float | tuple[float | None, ...]]:
    """One number pins the weight. Two bound it, and either may be left out."""
    name, value = _named(text)
    return name, tuple(_number(end) if end else None for end in value.split(":")) if ":" in value else _number(value)


def _shares(text: str) -> tuple[str, tuple[float, ...]]:
    """A member, or "" for all, and its bounds."""
    name, _, ends = text.rpartition("=")
    return name.strip(), tuple(map(_number, ends.split(":")))


def _pins(text: str) -> tuple[str, list[tuple[str, float]]]:
    name, value = _named(text)
    points = [point.rpartition(":") for point in _names(value)]
    if not all(x for x, _, _ in points):
        raise argparse.ArgumentTypeError("needs a place and a value for each point, as in speed=20:1,80:4.5")
    return name, [(x.strip(), _number(y)) for x, _, y in points]


def _mark(text: str) -> str:
    return _MARKS.get(text.lower(), text)


def _setting(text: str) -> int | float | str:
    """A number, or a word such as auto that the estimator checks."""
    try:
        return int(text) if text.isdecimal() else float(text)
    except ValueError:
        return text


def _sizes(text: str) -> list[int]:
    """Numbers and ranges, such as 2,4-6."""
    spans = [[_whole(end.strip(), 1, limits.BAG_MEMBERS) for end in part.split("-", 1)] for part in text.split(",")]
    return [size for span in spans for size in range(span[0], span[-1] + 1)]


def _whole(text: str, low: int, high: int) -> int:
    if not text.isdecimal() or not low <= int(text) <= high:
        raise argparse.ArgumentTypeError(f"must be a whole number from {low} to {high}")
    return int(text)
