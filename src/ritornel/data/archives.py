"""Zip containers: xlsx and mxl."""

import io
import zipfile

from ritornel.data.limits import check_size


def open_archive(content: bytes, source: str, largest: int | None = None) -> zipfile.ZipFile:
    """Refuses one that would fill the memory. `zipfile` reads no further into a member than its declared size."""
    archive = zipfile.ZipFile(io.BytesIO(content))
    check_size(sum(member.file_size for member in archive.infolist()), len(content), largest, source)
    return archive
