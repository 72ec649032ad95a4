"""Parquet tables, with their own types."""

from collections.abc import Iterator
from itertools import accumulate

from ritornel.data import limits, tables
from ritornel.data.decoding import read_bytes
from ritornel.data.faults import unreadable
from ritornel.data.reading import Reading, Record
from ritornel.errors import require_extra


def read(path: str, reading: Reading) -> Iterator[Record]:
    content = require_extra("pyarrow", "tables").py_buffer(read_bytes(path))
    with unreadable("Parquet file", path):
        file = require_extra("pyarrow.parquet", "tables").ParquetFile(content)
        # The sizes that it declares count a repeated value once, so it is read through.
        for size in accumulate(batch.nbytes + batch.num_rows for batch in file.iter_batches(256)):
            limits.check_size(size, len(content), None, path)
        frame = file.read().to_pandas(integer_object_nulls=True)
    named = [name for name in frame.index.names if name is not None and name not in frame]
    return tables.sequences(tables.frame_rows(frame.reset_index(named) if named else frame, path), reading, path)
