"""The checksum of stored files. A flipped bit in a weight would otherwise give wrong results and no error."""

import hashlib
import json
from collections.abc import Mapping
from typing import Any

import numpy as np


def checksum(description: Any, arrays: Mapping[str, np.ndarray]) -> str:
    """Of JSON values and contiguous arrays. Stored files depend on this function."""
    digest = hashlib.sha256(json.dumps(description, sort_keys=True).encode())
    for name in sorted(arrays):
        digest.update(name.encode())
        digest.update(arrays[name].reshape(-1).data)
    return digest.hexdigest()
