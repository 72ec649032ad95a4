"""`ritornel.train`."""

import copy
import logging
import math
import shutil
import time
from collections.abc import Iterable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import torch
from numba.core.event import install_timer

from ritornel.api.model import Model, load
from ritornel.api.parts import members, reading_of
from ritornel.api.preparation import VocabularySettings, parse_seeds, prepare, read_alphabet, read_config
from ritornel.api.search import search_structures
from ritornel.data.decoding import Source
from ritornel.data.reading import Reading
from ritornel.data.sources import Data, Sources
from ritornel.data.spelling import misreadings
from ritornel.data.vocabulary import END
from ritornel.errors import InputError, unknown_name
from ritornel.models.file import Member
from ritornel.threads import thread_count, using_threads
from ritornel.training.job import INTERRUPTED, Job
from ritornel.training.runner import run_jobs
from ritornel.training.structure import Structure

_log = logging.getLogger("ritornel")


def train(
    data: Data,
    *,
    model: str | None = None,
    relations: str | None = None,
    memory: str | None = None,
    search: bool = False,
    valid: Data | None = None,
    alphabet: Source | Iterable[Any] | None = None,
    closed: bool = False,
    no_end: bool = False,
    init: Model | Source | None = None,
    seed: int | None = None,
    seeds: str | Iterable[int] | None = None,
    time_limit: float | None = None,
    threads: int | None = None,
    device: str = "cpu",
    config: Source | None = None,
    set: Mapping[str, Any] | None = None,
    checkpoint: Source | None = None,
    resume: bool = False,
    progress: bool = False,
    **options: Any,
) -> Model:
    """Fit a model to `data`: a path, a DataFrame, or a list of paths or of sequences, each a list of symbols.

    The arguments are the options of `ritornel train`. `options` are reading options (`tokens="chars"`) and
    settings (`hidden=100`), and settings may also come as the mapping `set`. `checkpoint` names a folder in
    which an unfinished run is kept for `resume`.
    """
    if time_limit is not None and not time_limit > 0:
        raise InputError(f"--time-limit must be a positive number of seconds, not {time_limit}")
    if seed is not None and seeds is not None:
        raise InputError("give --seed or --seeds, not both")
    if resume and checkpoint is None:
        raise InputError("resume needs the checkpoint folder of the unfinished run")
    deadline = time.monotonic() + (time_limit or math.inf)
    numbers = parse_seeds([seed or 0] if seeds is None else seeds)
    given = {"model": model, "relations": relations, "memory": memory, **options}
    options = (read_config(config) if config else {}) | dict(set or {})
    options |= {name: value for name, value in given.items() if value is not None}

    start = init if init is None or isinstance(init, Model) else load(init)
    changes = _take(options, Reading.model_fields)
    reading = Reading().updated(changes) if start is None else reading_of(start, changes)
    sources = Sources(data)
    choice = _take(options, ("model", "relations", "memory"))
    if search:
        if seeds is not None or init is not None or resume or reading.label is not None:
            raise InputError("--search does not go with --seeds, --init, --resume or --label")
        rest = {"valid": valid, "closed": closed, "no_end": no_end, "seed": seed, "device": device, "set": options}
        rest |= {"time_limit": time_limit, "threads": threads, "progress": progress}
        rest["alphabet"] = None if alphabet is None else read_alphabet(alphabet, reading)
        return search_structures(train, sources, reading, choice, rest)
    structure = Structure(**choice, labelled=reading.label is not None, melodic=sources.melodic(reading))
    limits = VocabularySettings.parse(_take(options, VocabularySettings.model_fields))
    _check_names(options, structure)
    inherited = None if start is None else members(start)[0].predictor
    if inherited is not None and alphabet is not None:
        raise InputError("--init brings its own vocabulary, and does not go with --alphabet")

    training, validation = prepare(
        sources,
        valid,
        reading,
        limits,
        closed=closed,
        end=not (no_end or structure.melodic),
        alphabet=None if alphabet is None else read_alphabet(alphabet, reading),
        inherited=None if inherited is None else inherited.vocabulary,
    )
    one_each = len(training) > 1 and training.lengths.max() == 1 + training.vocabulary.end
    if one_each and reading.tokens == "whitespace" and not reading.symbol:
        _log.warning("every sequence is a single symbol; if they are strings of letters, use --tokens chars")
    if reading.tokens in ("whitespace", "words") and not reading.symbol:
        for warning in misreadings(training.vocabulary.ids):
            _log.warning(warning)
    if progress:
        counts = len(training), len(training.ids), training.vocabulary.seen
        _log.info("Read {:,} sequence(s): {:,} symbols, {:,} in the vocabulary.".format(*counts))
    job = Job(structure, options, training, validation, reading, numbers[0], thread_count(threads), _checked(device))
    job = replace(job, deadline=deadline, init=inherited, resume=resume, progress=progress)
    job.report = {"model": structure.model, "relations": structure.relations, "memory": structure.memory}
    job.report |= limits.model_dump(exclude_defaults=True) | {"training_symbols": len(training.ids)}
    folder = None if checkpoint is None else Path(checkpoint)
    if folder is not None and not resume:
        discard_checkpoint(folder)
    return Model([_fit(job, folder)] if len(numbers) == 1 else _fit_seeds(job, numbers, folder), reading)


def discard_checkpoint(folder: Path) -> None:
    """Remove a run's own files, and the folder if nothing else is in it."""
    if folder.is_dir():
        shutil.rmtree(folder / "finished-seeds", ignore_errors=True)
        for file in [*folder.glob("seed-*.safetensors"), *folder.glob(".ritornel-*")]:
            file.unlink()
        if not any(folder.iterdir()):
            folder.rmdir()


def _take(options: dict[str, Any], names: Iterable[str]) -> dict[str, Any]:
    return {name: options.pop(name) for name in names if name in options}


def _check_names(settings: Mapping[str, Any], structure: Structure) -> None:
    """A misspelt setting should show at once, not after the data has been read."""
    known = [*structure.recipe.Settings.model_fields, *VocabularySettings.model_fields]
    for name in settings:
        if name not in known:
            raise unknown_name("setting", name, known)


def _checked(device: str) -> str:
    try:
        torch.zeros(1, device=device).item()
    except (RuntimeError, AssertionError, ImportError) as error:
        raise InputError(f"--device {device} cannot be used: {str(error).splitlines()[0][:150]}") from None
    return device


def _fit(job: Job, folder: Path | None) -> Member:
    path = None if folder is None else folder / f"seed-{job.seed}.safetensors"
    job = replace(job, checkpoint=path, init=copy.deepcopy(job.init), report=job.report | {"threads": job.threads})
    started, compiling = time.monotonic(), list[float]()
    with using_threads(job.threads), torch.random.fork_rng(devices=[]), torch.enable_grad():
        torch.manual_seed(job.seed)
        with install_timer("numba:compile", compiling.append):
            predictor = job.structure.recipe.fit(job)
    if job.report.get("stopped") == "time limit" and sum(compiling) > (time.monotonic() - started) / 4:
        _log.warning("much of the time limit went on compiling kernels, which happens once; train again")
    if speed := job.report.pop("symbols_per_second", None):  # left out, so that equal runs give equal files
        _log.log(logging.INFO if job.progress else logging.DEBUG, f"Trained at {speed:,} symbols/s.")
    return Member(predictor.cpu().eval(), job.seed, job.report)


def _fit_seeds(job: Job, seeds: list[int], folder: Path | None) -> list[Member]:
    """Each seed runs on one thread, side by side with others, and has its share of the time limit."""
    workers = min(job.threads, len(seeds))
    seconds = (job.deadline - time.monotonic()) / math.ceil(len(seeds) / workers)
    results = run_jobs(
        _fit_seed,
        [{"seed": seed} for seed in seeds],
        shared={"job": replace(job, threads=1, progress=False), "folder": folder, "seconds": seconds},
        store=None if folder is None else folder / "finished-seeds",
        key=_seeds_key(job),
        workers=workers,
        what="seeds",
    )
    return [
        Member.unpack(description, {name: torch.from_numpy(array) for name, array in arrays.items()})
        for description, arrays in results
    ]


def _seeds_key(job: Job) -> list[Any]:
    """All that decides a seed's model. The parts that plain text lacks are left out, as its stored seeds expect."""
    corpora = [corpus for corpus in (job.training, job.validation) if corpus is not None]
    key = [*(corpus.ids for corpus in corpora), job.vocabulary.describe(), repr(job.structure), repr(job.settings)]
    for corpus in corpora:
        if corpus.labels or corpus.features or len(corpus) != (corpus.ids == END).sum():
            key += [corpus.offsets, corpus.labels, corpus.features]
    return key if job.init is None else [*key, {name: tensor.numpy() for name, tensor in job.init.state_dict().items()}]


def _fit_seed(seed: int, job: Job, folder: Path | None, seconds: float) -> tuple[dict[str, Any], dict[str, Any]]:
    member = _fit(replace(job, seed=seed, deadline=min(job.deadline, time.monotonic() + seconds)), folder)
    if member.report.get("stopped") == INTERRUPTED:
        raise KeyboardInterrupt
    description, tensors = member.pack()
    return description, {name: tensor.numpy() for name, tensor in tensors.items()}
