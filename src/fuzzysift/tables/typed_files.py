"""Parquet, SPSS, Stata and SAS files, whose columns have types, as cells."""

import io
import re
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from fuzzysift.tables.cells import Cells, as_text, check_bytes, check_size, unreadable
from fuzzysift.tables.names import listing
from fuzzysift.tables.options import FileOptions

PARQUET = (".parquet", ".pq")
STATISTICS = {
    ".sav": "read_sav",
    ".zsav": "read_sav",
    ".dta": "read_dta",
    ".sas7bdat": "read_sas7bdat",
    ".xpt": "read_xport",
}


def read_parquet(content: bytes) -> Cells:
    import pyarrow.parquet as pq

    plain = pq.ParquetFile(pa.BufferReader(content))
    about, schema = plain.metadata, plain.schema_arrow
    check_size(about.num_rows, len(schema))
    groups = [about.row_group(number) for number in range(about.num_row_groups)]
    check_bytes(sum(group.total_byte_size for group in groups))
    # Text that is stored once and repeated is read that way, and measured before it is copied.
    chunks = [groups[0].column(at) for at in range(about.num_columns)] if groups else []
    coded = [
        chunk.path_in_schema
        for chunk in chunks
        if chunk.physical_type == "BYTE_ARRAY" and chunk.has_dictionary_page
    ]
    table = pq.ParquetFile(pa.BufferReader(content), metadata=about, read_dictionary=coded).read()
    check_bytes(sum(_text_bytes(chunk) for column in table.columns for chunk in column.chunks))
    nested = [field.name for field in schema if pa.types.is_nested(field.type)]
    # pandas stores an index that has no name under one like this.
    names = [re.sub(r"^__index_level_\d+__$", "", n) for n in schema.names if n not in nested]
    columns = [
        _typed_column(column.combine_chunks(), pa.types.is_dictionary(field.type))
        for field, column in zip(schema, table.columns, strict=True)
        if field.name not in nested
    ]
    note = f"Left out, as it holds lists or records: {listing(nested)}."
    return Cells(names, columns, np.arange(table.num_rows) + 1, [note] if nested else [])


def _text_bytes(chunk: pa.Array) -> int:
    if not pa.types.is_dictionary(chunk.type):
        return 0
    return pc.sum(pc.binary_length(chunk.dictionary).take(chunk.indices)).as_py() or 0


def _typed_column(column: pa.Array, categories: bool = False) -> pa.Array:
    if pa.types.is_floating(column.type) or pa.types.is_integer(column.type):
        return column
    if pa.types.is_decimal(column.type) and column.type.scale:
        return column.cast(pa.string()).cast(pa.float64())
    text = pc.utf8_trim_whitespace(as_text(column))
    return text.dictionary_encode() if categories else text


def read_statistics(content: bytes, suffix: str, options: FileOptions) -> Cells:
    import pyreadstat

    def read(**settings: bool) -> tuple[dict[str, list[Any]], Any]:
        reader = getattr(pyreadstat, STATISTICS[suffix])
        stream = io.BytesIO(content)
        return reader(stream, encoding=options.encoding, output_format="dict", **settings)

    try:
        about = read(metadataonly=True)[1]
        rows = about.number_rows or 0  # Not every format says, but those that compress do.
        check_size(rows, about.number_columns)
        check_bytes(rows * sum(about.variable_storage_width.values()))
        data, about = read()
    except (pyreadstat.ReadstatError, pyreadstat.PyreadstatError, UnicodeError) as error:
        raise unreadable(error) from error
    labels = about.variable_value_labels
    columns = [_labelled_column(values, labels.get(name, {})) for name, values in data.items()]
    return Cells(list(data), columns, np.arange(len(columns[0]) if columns else 0) + 1)


def _labelled_column(values: list[Any], labels: dict[Any, str]) -> pa.Array:
    """Codes become categories if each has a label of its own. Otherwise they are measurements."""
    column = pa.array(values, from_pandas=True)
    codes = column.drop_null().unique().to_pylist() if labels else []
    if codes and len({labels[code] for code in codes if code in labels}) == len(codes):
        return _typed_column(pa.array(map(labels.get, values), pa.string()), categories=True)
    return _typed_column(column)
