"""`ritornel school`: put a learner through lessons, watch it, take its place, or teach it yourself."""

import json
import logging
from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from ritornel.cli.command import Given
from ritornel.cli.groups import AsJson, TablePath, check_picture
from ritornel.errors import InputError, unknown_name
from ritornel.files import check_input, check_writable
from ritornel.terminal import printable

if TYPE_CHECKING:
    from ritornel.school import Learner
    from ritornel.school.measures import Measures

app = typer.Typer(help="A teacher, a world and learners that are taught through language.")
_log = logging.getLogger("ritornel")

LEARNERS = ("fast", "neural", "random", "remote")

Lessons = Annotated[
    list[str] | None,
    typer.Option("--lesson", help="A lesson, a family, or a .py file of lessons. Repeatable.", show_default="all"),
]
Seed = Annotated[int, typer.Option(min=0, max=2**63 - 1, help="Fixes the secrets and the questions.")]
LibraryFolder = Annotated[
    Path | None,
    typer.Option(metavar="FOLDER", help="The library's .txt and .md documents.", show_default="invented ones"),
]


class _CourseOptions(Given):
    lessons: Lessons
    curriculum: Annotated[str | None, typer.Option(help="ordered, random or prerequisites.", show_default="ordered")]
    scramble: Annotated[bool | None, typer.Option("--scramble", help="Replace every word with nonsense, consistently.")]
    fade: Annotated[
        float | None,
        typer.Option(metavar="QUESTIONS", help="Halve the chance of a correction every so many questions of a lesson."),
    ]
    library: LibraryFolder


@app.command("list")
def list_lessons(lessons: Lessons = None) -> None:
    """Show the lessons, in the order in which they are taught."""
    from ritornel.school.lessons import choose_lessons

    chosen = choose_lessons(lessons or None)
    print("name\tfamily\trequires\tsummary")
    for lesson in chosen:
        summary = " ".join((lesson.__doc__ or "").split("\n\n")[0].split())
        print("\t".join(map(printable, (lesson.name, lesson.family, " ".join(lesson.requires), summary))))


@app.command("run")
def run_course(
    options: _CourseOptions,
    learner: Annotated[str, typer.Option(help="fast, neural, random or remote.")] = "fast",
    seed: Seed = 1,
    bits: Annotated[bool, typer.Option("--bits", help="A bit on each tick, not a byte.")] = False,
    forgetting: Annotated[bool, typer.Option("--forgetting", help="Go over the passed lessons again.")] = False,
    transfer: Annotated[bool, typer.Option("--transfer", help="Also give each lesson alone, from the start.")] = False,
    load: Annotated[Path | None, typer.Option(metavar="FILE", help="Start from a saved fast learner.")] = None,
    save: Annotated[Path | None, typer.Option(metavar="FILE", help="Save the fast learner afterwards.")] = None,
    address: Annotated[
        str | None, typer.Option(help="Where to listen for a remote learner.", show_default="tcp://127.0.0.1:5556")
    ] = None,
    timeout: Annotated[
        float | None, typer.Option(metavar="SECONDS", help="How long to wait for a remote learner.", show_default="30")
    ] = None,
    watch: Annotated[bool, typer.Option("--watch", help="Show the streams, the rewards and the map live.")] = False,
    speed: Annotated[float | None, typer.Option(help="Ticks a second while watching.", show_default="40")] = None,
    output: TablePath = None,
    plot: Annotated[Path | None, typer.Option(metavar="FILE", help="Draw the measures: .png, .svg or .pdf.")] = None,
    as_json: AsJson = False,
) -> None:
    """Put a learner through a course, and print a row of measures for each lesson."""
    import pandas as pd

    from ritornel.school import FastLearner
    from ritornel.school.lessons import blaming
    from ritornel.school.measures import measure
    from ritornel.school.teacher import Course
    from ritornel.school.view import live
    from ritornel.scoring.writers import check_output, write_table

    if learner not in LEARNERS:
        raise unknown_name("learner", learner, LEARNERS)
    _needs(learner == "fast", "--learner fast", load=load, save=save)
    _needs(learner == "remote", "--learner remote", address=address, timeout=timeout)
    _needs(learner != "remote", "a learner that can be copied, and a remote one cannot", transfer=transfer or None)
    _needs(watch, "--watch", speed=speed)
    _needs(output != "-", "standard output; name a file with -o", json=as_json or None)
    if speed is not None and not 0.1 <= speed <= 1e9:
        raise InputError(f"--speed is a number of ticks a second from 0.1 to a billion, not {speed:g}")
    course = Course(**options, bits=bits)
    if load and not (save and save.resolve() == load.resolve()):  # a learner may be saved where it came from
        check_input(load)
    check_output(output)
    if save:
        check_writable(save)
    if plot:
        check_picture(plot)

    with ExitStack() as stack:
        pupil = _enrol(stack, learner, seed, bits, load, address, timeout)
        stack.enter_context(blaming(options.get("lessons", ())))
        watcher = stack.enter_context(live(bits, speed or 40)) if watch else None
        results = measure(pupil, course, seed, forgetting, transfer, watcher)
    if save and isinstance(pupil, FastLearner):
        pupil.save(save)
    if plot:
        from ritornel.school import plot as drawing  # slow to load

        drawing.plot(results, plot)
    if output or not as_json:
        write_table(pd.DataFrame(results["lessons"], dtype=object), output)
    if as_json:
        print(json.dumps(results))
    _log.info(_summary(results))


@app.command()
def play(options: _CourseOptions, seed: Seed = 1) -> None:
    """Be the learner."""
    from ritornel.school import people
    from ritornel.school.lessons import blaming
    from ritornel.school.teacher import Course

    course = Course(**options)
    with blaming(options.get("lessons", ())):
        print(_summary(people.play(course, seed)))


@app.command()
def teach(
    learner: Annotated[Path, typer.Argument(metavar="FILE", help="A saved fast learner; a new one if there is none.")],
    library: LibraryFolder = None,
) -> None:
    """Be the teacher: type questions and corrections for a saved learner."""
    from ritornel.school import people

    answers = people.teach(learner, library)
    print(f"\n{printable(str(learner))}: " + (f"saved; answers judged: {answers}" if answers else "nothing was taught"))


@app.command()
def rules(learner: Annotated[Path, typer.Argument(metavar="FILE", help="A saved fast learner.")]) -> None:
    """Show the rules that a saved learner has induced."""
    from ritornel.school import FastLearner

    for rule in FastLearner.load(learner).rules():
        print(printable(rule))


def _needs(present: bool, what: str, **options: object) -> None:
    for name, value in options.items():
        if value is not None and not present:
            raise InputError(f"--{name} needs {what}")


def _enrol(
    stack: ExitStack, kind: str, seed: int, bits: bool, load: Path | None, address: str | None, timeout: float | None
) -> "Learner":
    from ritornel.school import FastLearner
    from ritornel.school.learners import base, remote

    if kind == "fast":
        return FastLearner.load(load) if load else FastLearner()
    if kind == "random":
        return base.RandomLearner(seed)
    if kind == "neural":
        from ritornel.school.learners.neural import NeuralLearner
        from ritornel.threads import using_threads

        stack.enter_context(using_threads(1))  # its batches are too small to gain from more
        return NeuralLearner(seed)
    relay = remote.RemoteLearner(address or remote.LOOPBACK, remote.TIMEOUT if timeout is None else timeout, bits)
    stack.callback(relay.close)
    _log.info("waiting for a learner at %s", relay.address)
    if not relay.address.startswith(("tcp://127.", "tcp://[::1]", "ipc://")):
        _log.warning("other machines may reach this address, and the protocol has no authentication")
    return relay


def _summary(results: "Measures") -> str:
    parts = [f"passed {results['passed']} of {len(results['lessons'])} lessons"]
    if results["passed"]:
        parts.append(f"median mistakes {results['median_mistakes']:g}")
    parts.append(f"reward per tick {results['reward_per_tick']:.4f}")
    if "forgotten" in results:
        parts.append(f"forgotten: {', '.join(results['forgotten']) or 'none'}")
    if results.get("transfer") is not None:
        parts.append(f"examples in the course / alone {results['transfer']:.2f}")
    return "; ".join(parts)
