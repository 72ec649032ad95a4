"""A fitted network: its design and plain arrays. Only a rare part makes it import PyTorch."""

from collections.abc import Iterator, Mapping
from functools import cached_property
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Self

import numpy as np

from ritornel.core.attributes import TIMING_SOURCES
from ritornel.core.events import Events
from ritornel.core.explanation import Explanation
from ritornel.core.prediction import Prediction
from ritornel.core.predictor import Arrays, Config, Cursor, Predictor, Storable, check_weights, within
from ritornel.core.trace import Trace
from ritornel.data.reading import Label
from ritornel.data.vocabulary import Vocabulary
from ritornel.fitting.adapt import Adapting
from ritornel.memories import MEMORIES
from ritornel.memories.network import MemoryNetwork
from ritornel.models.network import CORES, parts, release_1
from ritornel.models.network.cursor import NetworkState, StepCursor, Stepper
from ritornel.models.network.design import NO_CORE, Design
from ritornel.models.network.encoder import Encoder, aligned, has_kernels, shapes
from ritornel.models.network.heads import Heads, LabelPrediction, SymbolPrediction
from ritornel.models.network.inputs import Inputs
from ritornel.registry import UnregisteredError

if TYPE_CHECKING:
    from ritornel.models.network.reference import Reference


class NetworkPredictor(Storable):
    long_windows = True
    grows = True

    def __init__(self, vocabulary: Vocabulary, design: Design, weights: Arrays, learning: bool = False) -> None:
        """With `learning`, it works on a copy of the weights, and keeps what their gradients need."""
        super().__init__(vocabulary)
        self.design, self.kind = design, design.kind
        self.labels = [
            Label.of(*pair) for pair in zip(design.labels, design.given_labels or design.labels, strict=True)
        ]
        self._memory = {name: array for name, array in weights.items() if name.startswith("memory.")}
        memory, own = within("memory.", weights), {name: weights[name] for name in weights if name not in self._memory}
        check_weights(memory, MemoryNetwork.shapes(design.memory, len(vocabulary) + 1) if design.memory else {})
        self.reference: Reference | None = None
        if has_kernels(design) and not learning:
            check_weights(own, shapes(vocabulary, design))
            own = {name: aligned(array) for name, array in own.items()}
        else:
            self.reference = resolve_name(f"{__package__}.reference:Reference")(vocabulary, design, own, learning)
        self._inputs = Inputs(vocabulary, design, memory)
        self.attributes = [*TIMING_SOURCES * design.rhythm, *self._inputs.attributes.given]
        self.stackable = not (self.reference or design.memory or design.labels)
        self._heads = Heads(vocabulary, design, self.reference.weights if self.reference else own)
        self._encoder = self.reference or Encoder(design, own, self._heads.classes.slots)
        self.sparse_credit = not (design.direct or design.relations == "rbp3")

    def __reduce__(self) -> tuple[object, ...]:
        # A plain copy would part the module's weights from the arrays that share their memory.
        return NetworkPredictor, (self.vocabulary, self.design, self.arrays())

    def config(self) -> Config:
        return {"design": self.design.model_dump(exclude={"backend"}, exclude_defaults=True)}

    def arrays(self) -> Arrays:
        return self._heads.weights | self._memory

    @classmethod
    def restore(cls, vocabulary: Vocabulary, config: Config, arrays: Arrays) -> Self:
        if "design" not in config:
            return cls(vocabulary, *release_1.network(vocabulary, config, arrays))
        core, memory = config["design"]["core"], config["design"].get("memory")
        if core not in (*CORES, NO_CORE):
            raise UnregisteredError("core", core)
        if memory and memory["memory"] not in MEMORIES:
            raise UnregisteredError("memory", memory["memory"])
        return cls(vocabulary, Design.parse(config["design"]), arrays)

    def explain(self) -> Explanation:
        return Explanation(self.kind, [parts.described(self.design), *super().explain().summary])

    def without(self) -> Iterator[tuple[str, Storable]]:
        for name, weights in parts.silenced(self.design, self.arrays()):
            yield name, NetworkPredictor(self.vocabulary, self.design, weights)
        if self.design.relations in ("rbp1p", "rbp2", "rbp3"):  # DRp has no weights, and gives 2 for unlike symbols
            rest = NetworkPredictor(self.vocabulary, self.design, self.arrays())
            assert rest.reference
            rest.reference.network.drp.register_forward_hook(lambda _module, _window, units: 0 * units + 2)
            yield "the comparisons", rest

    def initial_state(self, batch: int) -> NetworkState:
        return NetworkState(self._inputs.initial_state(batch), self._encoder.initial_state(batch))

    def __call__(self, events: Events, state: NetworkState) -> tuple[Prediction, NetworkState]:
        seen, earlier = self._inputs.read(events, state.inputs)
        features, cores = self._encoder(seen, state.cores)
        if self.labels:
            labelled = LabelPrediction(self._heads, seen, features, state.pooled)
            return labelled, NetworkState(earlier, cores, labelled.pooled)
        base = self.reference.base(seen, features) if self.reference and not self.sparse_credit else None
        return SymbolPrediction(self._heads, seen, features, base), NetworkState(earlier, cores)

    def adapting(self) -> Predictor:
        copy = NetworkPredictor(self.vocabulary, self.design, self.arrays(), learning=True)
        assert copy.reference
        return Adapting(copy, copy.reference.weights, copy.reference.gradients)

    @cached_property
    def _stepper(self) -> Stepper | None:
        design = self.design
        plain = design.layers == 1 and not (design.memory or design.annotated or design.labels or design.novel_cost)
        return Stepper(self._encoder, self._heads) if plain and isinstance(self._encoder, Encoder) else None

    def cursor(self, state: NetworkState, index: int, novel_count: int, attributes: Mapping[str, float]) -> Cursor:
        if self._stepper:
            return StepCursor(self._stepper, self, state, index, novel_count)
        return super().cursor(state, index, novel_count, attributes)

    def trace(self, events: Events, inputs: list[str]) -> Trace:
        prediction, memory, shares = self(events, self.initial_state(1))[0], self._inputs.memory, None
        if isinstance(prediction, SymbolPrediction) and self.design.repeats:
            votes = prediction.repeat_votes()[1][:, ::-1]
            shares = votes / (1 + votes.sum(1, keepdims=True))
        held = memory.trace(events.ids[0], inputs) if memory and memory.controller.memories else None
        return Trace(inputs, np.asarray(prediction.hidden)[0], shares, held)
