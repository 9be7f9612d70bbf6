"""What calamine does not tell about an xlsx file, found in its XML: its size, its error cells and its hidden rows."""

import re
import zipfile
from collections.abc import Iterator
from xml.etree import ElementTree

import numpy as np

from ltacore import limits
from ltacore.errors import InputError
from ltacore.reading.grid import refuse_size
from ltacore.reading.numbers import UNSAVED

_BYTES_PER_CELL = 32  # calamine lays a sheet out in full, from its first cell to its last
_FILLED_CELL = re.compile(rb"""<(?:\w+:)?c\s[^>]*?\br=["']([A-Za-z]+)(\d+)[^>]*(?<!/)>""")
_UNPLACED_CELL = re.compile(rb"<(?:\w+:)?c(?=[\s>/])(?![^>]*\sr=)")
_ROW_START = re.compile(rb"""<(?:\w+:)?row\b(?:[^>]*?\sr=["'](\d+))?""")
_SHARED_TEXT = re.compile(rb"""\st=["']s["'][^>]*>\s*<(?:\w+:)?v>(\d+)""")
_ADDRESS = re.compile(rb"""\sr=["']([A-Za-z]*)(\d+)""")
_HIDDEN_ROW = re.compile(rb"""<(?:\w+:)?row(\s[^>]*?\bhidden=["'](?:1|true)[^>]*)>""")
_ERROR_TYPE = re.compile(rb"""t=["']e["']""")
_ERROR_CELL = re.compile(rb"""<(?:\w+:)?c(\s[^>]*?\bt=["']e["'][^>]*)(?<!/)>[^#]*?(#[^<"']*)</(?:\w+:)?v>""")
_EMPTY_FORMULA = re.compile(rb"""<c(\s(?![^>]*\bt=["']str)[^>]*)><f\b[^<]*(?:</f>)?(?:<v ?/>|<v></v>)?</c>""")


def errors_and_hidden_rows(archive: zipfile.ZipFile, sheet: str) -> tuple[dict[tuple[int, int], str], list[int]]:
    """The text of each error cell by its row and column, and the hidden rows. All are counted from 1."""
    errors, hidden = {}, []
    for piece in _pieces(archive, _sheet_part(archive, sheet)):
        # The short searches spare most sheets the slow ones.
        cells = _ERROR_CELL.findall(piece) if _ERROR_TYPE.search(piece) else []
        cells += [(tag, UNSAVED.encode()) for tag in _EMPTY_FORMULA.findall(piece)] if b"<f" in piece else []
        for tag, text in cells:
            if address := _ADDRESS.search(tag):
                errors[int(address[2]), _column_number(address[1])] = text.decode(errors="replace")
        if b"hidden=" in piece:
            hidden += [int(address[2]) for address in map(_ADDRESS.search, _HIDDEN_ROW.findall(piece)) if address]
    return errors, hidden


def _sheet_part(archive: zipfile.ZipFile, sheet: str) -> zipfile.ZipInfo:
    parts = {part.filename.lower(): part for part in archive.infolist()}
    book, links = (
        ElementTree.fromstring(archive.read(parts[name])) for name in ("xl/workbook.xml", "xl/_rels/workbook.xml.rels")
    )
    entry = next(each for each in book.iterfind(".//{*}sheet") if each.get("name") == sheet)
    link = next(value for key, value in entry.items() if key.endswith("}id"))
    target = next(each.get("Target", "") for each in links if each.get("Id") == link).lower()
    return parts["xl/" + target.removeprefix("/").removeprefix("xl/")]


def refuse_oversized(archive: zipfile.ZipFile) -> None:
    """A small workbook can unpack to a huge one: by compression, by one far cell, or by repeating a long text."""
    parts = archive.infolist()
    limits.refuse_above(sum(part.file_size for part in parts), limits.UNPACKED_BYTES, "bytes once unpacked")
    if not any(part.filename.lower() == "xl/workbook.xml" for part in parts):
        raise InputError("The file is an archive, but not an xlsx workbook. Unpack it, or save it as xlsx or CSV.")
    shared = b"".join(archive.read(part) for part in parts if part.filename.lower().endswith("sharedstrings.xml"))
    lengths = np.diff(np.fromiter((end.end() for end in re.finditer(rb"</(\w+:)?si>|<si/>", shared)), int), prepend=0)
    for part in parts:
        rows = columns = text = 0
        for piece in _pieces(archive, part) if part.filename.lower().endswith(".xml") else ():
            if cells := _FILLED_CELL.findall(piece):
                letters, numbers = map(set, zip(*cells, strict=True))
                rows = max(rows, *map(int, numbers))
                columns = max(columns, *map(_column_number, letters))
            if _UNPLACED_CELL.search(piece):  # such cells follow the one before, and such rows too
                lines = _ROW_START.split(piece)
                rows = max(rows, *(int(number or 0) for number in lines[1::2]), 0) + lines[1::2].count(None)
                columns = max(columns, *(len(_UNPLACED_CELL.findall(line)) for line in lines[::2]))
            refuse_size(rows, columns, _BYTES_PER_CELL)
            if len(lengths):
                text += int(lengths.take(list(map(int, _SHARED_TEXT.findall(piece))), mode="clip").sum())
                limits.refuse_above(text, limits.UNPACKED_BYTES, "bytes of text once unpacked")


def _pieces(archive: zipfile.ZipFile, part: zipfile.ZipInfo) -> Iterator[bytes]:
    """A part of the archive, cut between its rows."""
    rest = b""
    with archive.open(part) as stream:
        while block := stream.read(1 << 24):
            whole, _, rest = (rest + block).rpartition(b"row>")
            yield whole
    yield rest


def _column_number(letters: bytes) -> int:
    return sum((letter - ord("A") + 1) * 26**power for power, letter in enumerate(letters.upper()[::-1][:8]))
