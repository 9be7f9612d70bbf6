"""Parquet files."""

import json
from uuid import UUID

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import parquet

from ltacore import limits
from ltacore.errors import InputError
from ltacore.reading.grid import Grid, refuse_size
from ltacore.reading.header import Header
from ltacore.reading.numbers import to_array
from ltacore.reading.times import clock


def read_parquet(content: bytes) -> Grid:
    about = parquet.read_metadata(pa.BufferReader(content))
    refuse_size(about.num_rows, about.num_columns)
    leaves = [about.schema.column(position) for position in range(about.num_columns)]
    size = sum(
        max(chunk.total_uncompressed_size, chunk.num_values * max(8, leaf.length))
        for group in map(about.row_group, range(about.num_row_groups))
        for leaf, chunk in zip(leaves, map(group.column, range(len(leaves))), strict=True)
    )
    limits.refuse_above(size, limits.UNPACKED_BYTES, "bytes once unpacked")
    # Text stays a dictionary until its full size is known: one long value may be repeated in every row.
    texts = [leaf.path for leaf in leaves if leaf.physical_type == "BYTE_ARRAY"]
    file = parquet.ParquetFile(pa.BufferReader(content), read_dictionary=texts)
    # Arrow cannot read nested dictionaries across row groups in one call.
    groups = [file.read_row_group(group, use_threads=False) for group in range(about.num_row_groups)]
    table = pa.concat_tables(groups) if groups else file.read()
    size = sum(_text_bytes(chunk) for column in table.columns for chunk in column.chunks)
    limits.refuse_above(size, limits.UNPACKED_BYTES, "bytes of text once unpacked")
    return _grid(*_with_index_first(table))


def read_frame(frame: pd.DataFrame) -> Grid:
    return _grid(*_as_arrow(frame))


def frame_bytes(frame: pd.DataFrame) -> bytes:
    """A Parquet file that reads as the DataFrame does. pandas' own writer refuses numbers among words."""
    (table, keys), sink = _as_arrow(frame), pa.BufferOutputStream()
    about = json.dumps({"index_columns": table.column_names[:keys]})
    parquet.write_table(table.replace_schema_metadata({"pandas": about}), sink)
    return sink.getvalue().to_pybytes()


def _as_arrow(frame: pd.DataFrame) -> tuple[pa.Table, int]:
    """With the number of its first columns that hold the index."""
    refuse_size(*frame.shape)
    is_keyed = any(frame.index.names) or not pd.api.types.is_integer_dtype(frame.index)
    keys = frame.index.to_frame(index=False).rename(columns={0: "index"}) if is_keyed else pd.DataFrame()
    names, columns = zip(*keys.items(), *frame.items(), strict=True) if frame.shape[1] else ((), ())
    if not columns:
        raise InputError("The DataFrame has no columns.")
    return pa.table(list(map(_typed, columns)), names=list(map(str, names))), keys.shape[1]


def _typed(column: pd.Series) -> pa.Array:
    try:
        return pa.array(column)
    except (pa.ArrowException, OverflowError):  # such as numbers among words
        return pa.array(column.map(str, na_action="ignore"), pa.string())


def _with_index_first(table: pa.Table) -> tuple[pa.Table, int]:
    """pandas stores an index after the columns, where it would pass for the target, or only as a range."""
    index = (table.schema.pandas_metadata or {}).get("index_columns", [])
    order = sorted(range(table.num_columns), key=lambda position: table.field(position).name not in index)
    table, keys = table.select(order), sum(name in index for name in table.column_names)
    for span in (each for each in index if isinstance(each, dict) and each.get("name") is not None):
        ids = range(span["start"], span["stop"], span["step"])
        if len(ids) == len(table):
            table, keys = table.add_column(0, str(span["name"]), pa.array(ids, pa.int64())), keys + 1
    return table, keys


def _grid(table: pa.Table, keys: int) -> Grid:
    names = ["index" if name.startswith("__index_level_") else name for name in table.column_names]
    columns = [pa.chunked_array(map(_text, column.chunks), pa.string()).combine_chunks() for column in table.columns]
    stored = {
        position: to_array(column.combine_chunks().cast(pa.float64(), safe=False))
        for position, column in enumerate(table.columns)
        if pa.types.is_floating(column.type) or pa.types.is_decimal(column.type)
    }
    return Grid(Header(names, 0, 0, {}), columns, np.arange(1, len(table) + 1), stored, keys=keys)


def _is_list(values: pa.Array) -> bool:
    return isinstance(values, pa.ListArray | pa.LargeListArray | pa.FixedSizeListArray) and not isinstance(
        values, pa.MapArray
    )


def _text_bytes(values: pa.Array) -> int:
    if _is_list(values):
        return _text_bytes(values.flatten())
    if pa.types.is_dictionary(values.type):
        return pc.sum(pc.binary_length(values.dictionary).take(values.indices)).as_py() or 0
    return 0


def _text(values: pa.Array) -> pa.Array:
    """The values as text. A list becomes a list in one cell, and what has no text becomes gaps."""
    if _is_list(values):
        members = _text(values.flatten())
        starts = np.cumsum(np.r_[0, to_array(values.value_lengths().fill_null(0))], dtype=np.int32)
        mark = "\n" if pc.any(pc.match_substring(members, "|")).as_py() else "|"
        return pc.binary_join(pa.ListArray.from_arrays(starts, members), mark)
    if values.type in (pa.uuid(), pa.binary(16)):
        cells = values.to_pylist()
        return pa.array(
            [str(UUID(bytes=cell) if isinstance(cell, bytes) else cell or "") for cell in cells], pa.string()
        )
    if pa.types.is_duration(values.type):
        return pa.array([clock(seconds, 6) for seconds in (to_array(values) / np.timedelta64(1, "s")).tolist()])
    if pa.types.is_floating(values.type):
        values = pc.if_else(np.isnan(to_array(values)), None, values)
    try:
        return values.cast(pa.string()).fill_null("")
    except (pa.ArrowInvalid, pa.ArrowNotImplementedError):
        return pa.repeat("", len(values))
