"""The folds and a sweep's jobs that make one table, whose figures must all have been reckoned alike.

Earlier releases stored figures in which novel words do not pay for their spelling, and melodies have absolute pitch.
"""

import logging
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any

from ritornel.fitting.runner import Failure, run_jobs

_MARK = "reckoning"
_RECKONING = 2  # results that were stored without a mark are of the first
_log = logging.getLogger("ritornel")


def run_alike(
    function: Callable[..., dict[str, Any]], jobs: Sequence[Mapping[str, Any]], key: object, **options: Any
) -> list[Any]:
    """As `run_jobs`. Results of an earlier reckoning stand only if no new one would stand beside them."""
    run = partial(run_jobs, partial(_marked, function), name=f"{function.__module__}.{function.__qualname__}")
    results = run(jobs, key=key, **options)
    done = [index for index, result in enumerate(results) if not isinstance(result, Failure)]
    earlier = [index for index in done if results[index].get(_MARK) != _RECKONING]
    if earlier and earlier == done:
        _log.warning(f"these are an earlier release's figures; for this one's, delete {options['store']}")
    elif earlier:
        _log.info(f"{len(earlier)} stored result(s) are an earlier release's, and do not compare with the others.")
        again = run([jobs[index] for index in earlier], key=[key, _RECKONING], **options)
        for index, result in zip(earlier, again, strict=True):
            results[index] = result
    for result in results:
        if not isinstance(result, Failure):
            result.pop(_MARK, None)
    return results


def _marked(function: Callable[..., dict[str, Any]], **arguments: Any) -> dict[str, Any]:
    return function(**arguments) | {_MARK: _RECKONING}
