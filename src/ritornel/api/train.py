"""`ritornel.train`."""

import logging
import math
from collections.abc import Iterable, Mapping
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any

from ritornel import clock
from ritornel.api import choice as choosing
from ritornel.api.arguments import Data, Setting
from ritornel.api.model import Model
from ritornel.api.parts import members
from ritornel.api.preparation import (
    VocabularySettings,
    choose_reading,
    parse_seeds,
    prepare,
    settled_options,
    unnamed_columns,
)
from ritornel.api.search import Race
from ritornel.core.family import Structure
from ritornel.core.file import Member
from ritornel.core.predictor import Arrays, Config
from ritornel.data.decoding import Source
from ritornel.data.reading import Reading, Record
from ritornel.data.sources import Sources
from ritornel.data.spelling import are_bare_words, is_unspaced_script
from ritornel.data.vocabulary import END
from ritornel.errors import InputError, unknown_name
from ritornel.fitting.checkpoint import FINISHED_SEEDS, discard
from ritornel.fitting.job import INTERRUPTED, Job
from ritornel.fitting.leaks import warn_of_leaks
from ritornel.fitting.part import Part
from ritornel.fitting.runner import run_jobs
from ritornel.threads import thread_count, using_threads

_READING_TIME = 0.2  # the share of a time limit that the choice between words and characters may spend
_log = logging.getLogger("ritornel")


def train(
    data: Data,
    *,
    model: str | None = None,
    relations: str | None = None,
    memory: str | None = None,
    search: bool = False,
    valid: Data | None = None,
    alphabet: Source | Iterable[object] | None = None,
    closed: bool = False,
    no_end: bool = False,
    init: Model | Source | None = None,
    seed: int | None = None,
    seeds: str | Iterable[int] | None = None,
    time_limit: float | None = None,
    threads: int | None = None,
    device: str = "cpu",
    config: Source | None = None,
    set: Mapping[str, Setting] | None = None,
    checkpoint: Source | None = None,
    resume: bool = False,
    progress: bool = False,
    **options: Setting,
) -> Model:
    """Fit a model of the next symbol; with `label=COLUMN`, a classifier; with `input` and `target`, a program.

    Args:
        data: A path, a DataFrame, a Series, or a list: of paths, of values as strings, or of lists of symbols.
        model: `auto` (the default), `machine`, `ngram`, `ppm`, or a core: `ffnn`, `elman`, `scrn`, `gru`, `lstm`,
            `stack-rnn`. With no other part and no setting named, `auto` keeps a machine, the network or both.
        relations: `repeat`, `none`, `rbp1n`, `rbp1p`, `rbp2`, `rbp3`, `erbp-l1` or `erbp-l2`.
        memory: `stack`, `queue`, `list`, `tape`, `grid`, `symbol-stack`, `symbol-queue` or `none`.
        search: Race the structures that those three leave open, and keep the best on held-out data.
        valid: Data that decides when to stop. Without it, a share of `data` is held out.
        alphabet: The vocabulary: a list of symbols, or the path of a text, an ARPA file or a model.
        closed: Keep no probability for novel symbols.
        no_end: Predict no end symbol.
        init: A model, or its path, to go on from.
        seed: Of the random numbers; 0 by default.
        seeds: Train a model for each, such as `"1-10"` or `[1, 4]`, and keep them as one set.
        time_limit: Seconds, after which the best model so far is kept.
        threads: How many to use; by default one for each processor, up to 8.
        device: The PyTorch device that a network is fitted on.
        config: The path of a TOML file of settings and reading options.
        set: The same as a mapping, which overrides `config`.
        checkpoint: A folder in which an unfinished run is kept.
        resume: Go on from `checkpoint`.
        progress: Show a progress bar.
        **options: Settings (`hidden=100`) and reading options (`tokens="chars"`), which override `set`.
    """
    if time_limit is not None and not time_limit > 0:
        raise InputError(f"--time-limit must be a positive number of seconds, not {time_limit}")
    if seed is not None and seeds is not None:
        raise InputError("give --seed or --seeds, not both")
    if resume and checkpoint is None:
        raise InputError("resume needs the checkpoint folder of the unfinished run")
    deadline = clock.now() + (time_limit or math.inf)
    numbers = parse_seeds([seed or 0] if seeds is None else seeds)
    given = {"model": model, "relations": relations, "memory": memory, **options}
    settled, reading = settled_options(given | {"config": config, "set": set, "init": init, "alphabet": alphabet})
    settings = dict(settled)
    start, symbols = settings.pop("init", None), settings.pop("alphabet", None)
    settings = settings.pop("set") | settings
    _take(settings, Reading.model_fields)
    sources, choice = Sources(data), _take(settings, ("model", "relations", "memory"))
    if reading.input and (search or closed or no_end or any(x is not None for x in (seeds, valid, symbols))):
        raise InputError("--input does not go with --search, --seeds, --valid, --alphabet, --closed or --no-end")
    if search and (seeds is not None or init is not None or resume):
        raise InputError("--search does not go with --seeds, --init or --resume")
    labelled, paired = reading.label is not None, bool(reading.input)
    structure = Structure(**choice, labelled=labelled, melodic=sources.melodic(reading), paired=paired)
    limits = VocabularySettings.parse(_take(settings, VocabularySettings.model_fields))
    race = Race(structure, choice, settings) if search else None
    known = [*(settings if race else structure.family.module("fit").setting_names(structure))] if settings else []
    for name in settings.keys() - known:  # at once, and not after the data has been read
        raise unknown_name("setting", name, [*known, *VocabularySettings.model_fields])
    if limits.min_count > 1 and isinstance(alphabet, str | PathLike):
        _log.warning("--alphabet gives the vocabulary, so min_count does nothing")
    inherited = None if start is None else members(start)[0].predictor

    held_out = None if valid is None else Sources(valid)
    if held_out is not None:
        sources = sources.without(held_out)
    records: Iterable[Record] = sources.examples(reading)
    if not sources.already_read:
        has_named_symbols = closed or no_end or symbols is not None or limits != VocabularySettings()
        is_plain = structure == Structure(labelled=labelled) and not (settings or search or has_named_symbols)
        records, reading = choose_reading(records, settled, reading, _share_of(deadline) if is_plain else None)
    records, columns = unnamed_columns(records, reading)
    training, validation = prepare(
        sources,
        records,
        held_out,
        reading,
        limits,
        closed=closed,
        end=not (no_end or structure.melodic),
        alphabet=settled.get("alphabet"),
        start=inherited,
        factored=structure.family.factored,
    )
    reading = reading.model_copy(update=columns)
    if reading.tokens == "words" and not reading.symbol and is_unspaced_script(training.vocabulary.ids):
        _log.warning("whole clauses have become symbols; for a script without spaces, use --tokens chars")
    is_told_how = "tokens" in settled["set"] | settled or start is not None or reading.symbol
    if reading.tokens == "whitespace" and not (is_told_how or structure.melodic):
        reading = reading.model_copy(update={"bare_words": are_bare_words(training.vocabulary.ids)})
    warn_of_leaks(training)
    if progress and not paired:
        counts = len(training), len(training.ids), training.vocabulary.seen
        _log.info("Read {:,} sequence(s): {:,} symbols, {:,} in the vocabulary.".format(*counts))
    job = Job(structure, settings, training, validation, reading, thread_count(threads), _checked(device, structure))
    job = replace(job, seed=numbers[0], deadline=deadline, init=inherited, resume=resume, progress=progress)
    job.report = structure.parts | limits.model_dump(exclude_defaults=True) | {"training_symbols": len(training.ids)}
    folder = None if checkpoint is None else Path(checkpoint)
    _settle(job, race.entrants if race else [choosing.named_part(job)])
    if folder is not None and not resume:
        discard(folder)
    return Model([_fit(job, folder, race)] if len(numbers) == 1 else _fit_seeds(job, numbers, folder), reading)


def _share_of(deadline: float) -> float:
    now = clock.now()
    return now + _READING_TIME * (deadline - now)


def _take(options: dict[str, Any], names: Iterable[str]) -> dict[str, Any]:
    return {name: options.pop(name) for name in names if name in options}


def _checked(device: str, structure: Structure) -> str:
    if device != "cpu":
        import torch

        try:
            torch.zeros(1, device=device).item()
        except (RuntimeError, AssertionError, ImportError) as error:
            raise InputError(f"--device {device} cannot be used: {str(error).splitlines()[0][:150]}") from None
        if not structure.family.devices:
            _log.warning(
                "--device does nothing here: this model is fitted on the CPU; a --model such as lstm would use it"
            )
    return device


def _settle(job: Job, parts: list[Part]) -> None:
    """Refuse what is to be refused, while an earlier run's checkpoint is still there."""
    job.labels()
    if len(parts) == 1 and not choosing.seeks_a_rule(job):  # which may never load PyTorch
        parts[0].structure.family.module("fit").settle(parts[0].on(job))
        if job.init and not parts[0].init:
            _log.warning("--init holds a rule, so this model takes only its vocabulary")


def _fit(job: Job, folder: Path | None, race: Race | None = None) -> Member:
    path = folder and folder / f"seed-{job.seed}.safetensors"
    job = replace(job, checkpoint=path, report=job.report | {"threads": job.threads})
    if job.resume and folder and not any(folder.glob(f"seed-{job.seed}.*")):
        _log.info(f"There is no checkpoint {path}; starting from the beginning.")
    with using_threads(job.threads):
        predictor = race.fit(job) if race else choosing.fit(job)
        if job.validation is not None and not ("valid_bits" in job.report or predictor.labels):
            job.report["valid_bits"] = predictor.bits(job.validation)  # nothing was chosen on it
    viewed = job.structure.melodic and "viewpoints" in job.report.get("settings", ())
    if (job.reading.time or job.reading.attribute_names) and not (viewed or predictor.attributes):
        _log.warning(
            "this model reads symbols alone; only a network reads a log's columns, and auto and ppm viewpoints"
        )
    return Member(predictor, job.seed, job.report)


def _fit_seeds(job: Job, seeds: list[int], folder: Path | None) -> list[Member]:
    """Each seed runs on one thread, side by side with others, and has its share of the time limit."""
    workers = min(job.threads, len(seeds))
    seconds = (job.deadline - clock.now()) / math.ceil(len(seeds) / workers)
    results = run_jobs(
        _fit_seed,
        [{"seed": seed} for seed in seeds],
        shared={"job": replace(job, threads=1, progress=False), "folder": folder, "seconds": seconds},
        store=None if folder is None else folder / FINISHED_SEEDS,
        key=_seeds_key(job),
        workers=workers,
        what="seeds",
    )
    return [Member.unpack(*packed) for packed in results]


def _seeds_key(job: Job) -> list[Any]:
    """All that decides a seed's model. The parts that plain text lacks are left out, as its stored seeds expect."""
    corpora = [corpus for corpus in (job.training, job.validation) if corpus is not None]
    key = [*(corpus.ids for corpus in corpora), job.vocabulary.describe(), repr(job.structure), repr(job.settings)]
    for corpus in corpora:
        if corpus.labels or corpus.features or len(corpus) != (corpus.ids == END).sum():
            key += [corpus.offsets, corpus.labels, corpus.features]
    return key if job.init is None else [*key, job.init.arrays()]


def _fit_seed(seed: int, job: Job, folder: Path | None, seconds: float) -> tuple[Config, Arrays]:
    member = _fit(replace(job, seed=seed, deadline=min(job.deadline, clock.now() + seconds)), folder)
    if member.report.get("stopped") == INTERRUPTED:
        raise KeyboardInterrupt
    return member.pack()
