"""The checksum of stored files. A flipped bit in a weight would otherwise give wrong results and no error."""

import hashlib
import json
import zlib
from collections.abc import Mapping
from typing import Any

import numpy as np
from xopen import isal_zlib

QUICK = "crc32:"


def checksum(description: Any, arrays: Mapping[str, np.ndarray], quick: bool = False) -> str:
    """Of JSON values and contiguous arrays: SHA-256, or CRC-32 at the speed of memory. Stored files depend on this."""
    digest, crc = hashlib.sha256(), 0
    named = (part for name in sorted(arrays) for part in (name.encode(), arrays[name].reshape(-1).data))
    for part in json.dumps(description, sort_keys=True).encode(), *named:
        if quick:
            crc = (isal_zlib or zlib).crc32(part, crc)
        else:
            digest.update(part)
    return f"{QUICK}{crc:08x}" if quick else digest.hexdigest()
