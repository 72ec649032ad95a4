"""Parquet tables, with their own types."""

from collections.abc import Iterator

from ritornel.data import tables
from ritornel.data.decoding import open_binary
from ritornel.data.reading import Reading, Record
from ritornel.errors import InputError, require_extra


def read(path: str, reading: Reading) -> Iterator[Record]:
    arrow, parquet = require_extra("pyarrow", "tables"), require_extra("pyarrow.parquet", "tables")
    with open_binary(path) as stream:
        content = arrow.BufferReader(stream.read())
    try:
        frame = parquet.ParquetFile(content).read().to_pandas(integer_object_nulls=True)
    except (arrow.ArrowException, OSError, ValueError, KeyError) as error:
        raise InputError(f"not a readable Parquet file ({' '.join(str(error).split())[:160]})", path) from None
    named = [name for name in frame.index.names if name is not None and name not in frame]
    return tables.sequences(tables.frame_rows(frame.reset_index(named) if named else frame, path), reading, path)
