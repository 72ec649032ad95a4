"""The search for the shortest program that fits some examples: iterative deepening, guided by counterexamples."""

from collections.abc import Iterator
from contextlib import suppress

from ritornel.garbage import uncollected
from ritornel.rules.programs import costs
from ritornel.rules.programs.deduction import deduce
from ritornel.rules.programs.effort import Meter, SpentError
from ritornel.rules.programs.examples import Examples
from ritornel.rules.programs.language import Column, Program, TooLongError, add_twin, constant, outputs
from ritornel.rules.programs.operators import Skill
from ritornel.rules.programs.preferences import blank_for_blank, gentler
from ritornel.rules.programs.settings import SETTINGS

_STEPS_PER_CHECK = 10  # of a program against one example


@uncollected()
def shortest(examples: Examples, skills: tuple[Skill, ...], meter: Meter) -> Program | None:
    """The program that costs least together with the examples that it misses, if it is shorter than the targets."""
    if len(examples) < SETTINGS.fewest_to_doubt:  # with no slip to outvote, a repeated example shows nothing new
        examples = examples.distinct()
    filled = [row for row, cells in enumerate(zip(*examples.inputs, examples.targets, strict=True)) if any(cells)]
    if not filled or len(filled) == len(examples) or set(examples.kinds) != {"t"}:
        return _search(examples, skills, meter)
    # That an empty row gives nothing needs no search.
    program = _search(examples.only(filled), skills, meter)
    if program is None or outputs([program], [[""] for _ in examples.inputs])[0][0] == "":
        return program
    return blank_for_blank(program, range(len(examples.inputs)))


def _search(examples: Examples, skills: tuple[Skill, ...], meter: Meter) -> Program | None:
    search = _IterativeDeepening(examples, skills, meter)
    with suppress(SpentError, TooLongError):
        while not search.finished():
            search.run_round()
    return gentler(search.best, examples) if search.best else None


def first_sample(count: int) -> list[int]:
    """Rows that are evenly spread over so many examples."""
    return sorted({step * count // SETTINGS.sample for step in range(SETTINGS.sample)})


class _IterativeDeepening:
    """Rounds of deduction on a sample of the examples. Each has more effort, or more of the examples, than the last."""

    def __init__(self, examples: Examples, skills: tuple[Skill, ...], meter: Meter) -> None:
        self.examples = examples
        self.skills = skills
        self.meter = meter
        count = len(examples)
        self.sample = first_sample(count)
        self.bank = examples.bank(self.sample, skills, meter)
        self.effort = float(SETTINGS.first_effort)
        self.most_slips = 1 + count // SETTINGS.examples_per_slip if count >= SETTINGS.fewest_to_doubt else 0
        self.idle_rounds = 0
        self.best: Program | None = None
        self.bound = SETTINGS.slack + SETTINGS.evidence_share * examples.evidence  # then the best's cost, with slips
        labels = dict.fromkeys(examples.targets)
        if count == 1:
            self.bound = SETTINGS.slack + SETTINGS.only_constant * examples.evidence
        elif len(labels) == 1:
            self.bound = max(self.bound, constant(examples.targets[0]).cost + 1)
        elif len(labels) == 2 < count:  # two labels have to be spelled out, so only the test that parts them is bounded
            self.bound = max(self.bound, SETTINGS.slack + sum(constant(label).cost for label in labels))
        self.dearest_credible = self.bound
        self.most_steps = meter.most
        if examples.kinds[-1] != "t":  # a late find for lists is nearly always a shorter form of an earlier one
            meter.most *= SETTINGS.hopeless_share

    def finished(self) -> bool:
        if self.bound <= self.bank.level + 1:  # every cheaper program has been tried
            return True
        convincing = self.bound <= SETTINGS.slack + SETTINGS.evidence_share * self.examples.evidence / 2
        return self.best is not None and convincing and self.idle_rounds > SETTINGS.patience

    def run_round(self) -> None:
        self.idle_rounds += 1
        counterexamples: list[int] = []
        for targets, penalty in self._specifications():
            found = deduce(self.bank, self.examples.kinds[-1], targets, self.effort, self.bound - penalty)
            if found:
                missed = self._judge(found)
                counterexamples = counterexamples or [row for row in missed if row not in self.sample]
        self.meter.spend(0)  # raises SpentError if deduction stopped for want of steps
        if counterexamples and len(self.sample) < SETTINGS.largest_sample:
            self.sample += counterexamples[:: len(counterexamples) // SETTINGS.added_examples + 1]
            self.bank = self.examples.bank(self.sample, self.skills, self.meter)
        else:
            self.effort *= SETTINGS.effort_growth

    def _specifications(self) -> Iterator[tuple[Column, float]]:
        """The sample's targets, and then those with a part left out in case it has a slip, with what that costs."""
        targets = tuple(self.examples.targets[row] for row in self.sample)
        yield targets, 0
        if self.most_slips and self.effort < SETTINGS.slip_effort:
            folds = SETTINGS.slip_folds
            least = costs.TYPO + costs.TYPO_PER_CHARACTER if self.examples.kinds[-1] == "t" else costs.EXCEPTION
            for fold in range(folds):
                yield tuple(None if n % folds == fold else target for n, target in enumerate(targets)), least

    def _judge(self, program: Program) -> list[int]:
        """Keep it if it is the best so far on all the examples. Gives the rows that it misses."""
        missed = self.examples.missed(program)
        self.meter.spent += _STEPS_PER_CHECK * len(self.examples)
        if len(missed) > self.most_slips:
            return missed
        cost = program.cost + self.examples.slips_cost(program, missed)
        # A typo's low cost decides between programs, and does not make any more credible.
        if cost < self.bound and program.cost + costs.EXCEPTION * len(missed) < self.dearest_credible:
            if self.best:
                add_twin(program, self.best, SETTINGS.wide_twin_margin)
            self.best = program
            self.bound = cost
            self.idle_rounds = 0
            self.meter.most = self.most_steps
        return missed
