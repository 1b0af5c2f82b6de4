"""TNT, transfer neural trees."""

import math
from collections.abc import Iterator
from itertools import chain
from typing import Annotated, Literal

import numpy as np
import torch
from pydantic import Field, NonNegativeFloat, PositiveFloat, PositiveInt
from torch import Tensor
from torch.nn.functional import one_hot

from hdabench import InputError, Problem
from hdabench_plugins.methods.deep.base import TorchMethod
from hdabench_plugins.methods.deep.forest import Forest, Routing

_SOURCE_BATCHES = 5
_SOURCE_ACCURACY = 0.99
_LEAF_SMOOTHING = 0.001
# Rows routed at a time on a CPU, so that the trees' work stays in cache.
_CPU_CHUNK = 128
# Chunks whose routing is kept between the embedding loss's two passes. The rest are routed again.
_KEPT_CHUNKS = 32


class TNT(TorchMethod):
    """Transfer neural trees: two maps into one soft decision forest.

    Parameters
    ----------
    embedding_weight : the weight of the unsupervised loss on all target rows.
    dimensions : the width of the shared space.
    trees, depth, tree_dimensions : the forest, and how many coordinates each tree sees.
    source_epochs : the most epochs, of five batches each, for the source map and the forest.
    steps : epochs for the target map; each is a supervised and an embedding update.
    learning_rate : of RMSprop.
    dtype : the precision of all arithmetic.
    random_state, device : the seed of `numpy.random.default_rng`, and torch's device.
    """

    citation = (
        "W.-Y. Chen, T.-M. H. Hsu, Y.-H. H. Tsai, Y.-C. F. Wang, M.-S. Chen. Transfer Neural "
        "Trees for Heterogeneous Domain Adaptation. ECCV, 2016."
    )
    fidelity = "program"
    grid = {"embedding_weight": [0.1, 1, 10]}

    embedding_weight: NonNegativeFloat = 1.0
    dimensions: PositiveInt = 100
    trees: PositiveInt = 20
    depth: Annotated[int, Field(ge=1, le=20)] = 7
    tree_dimensions: PositiveInt = 20
    source_epochs: PositiveInt = 50
    steps: PositiveInt = 100
    learning_rate: PositiveFloat = 0.005
    dtype: Literal["float32", "float64"] = "float64"

    def precision(self) -> torch.dtype:
        return getattr(torch, self.dtype)

    def validate(self, problem: Problem) -> None:
        super().validate(problem)
        if self.tree_dimensions > self.dimensions:
            raise InputError(
                f"TNT.tree_dimensions cannot be {self.tree_dimensions}: "
                f"it must be at most dimensions, which is {self.dimensions}."
            )

    def memory_bytes(self, problem: Problem) -> float:
        """Each node holds a few numbers for each row in a batch, class and coordinate."""
        kept_rows = min(len(problem.features.target), _KEPT_CHUNKS * _CPU_CHUNK)
        rows = max(2 * kept_rows, len(problem.X_source))
        per_node = rows + 4 * (_CPU_CHUNK + len(problem.y_target) + self.tree_dimensions)
        per_node += 2 * _SOURCE_BATCHES * len(problem.classes)
        return self.precision().itemsize * self.trees * 2**self.depth * per_node

    def train(self, problem: Problem, source: Tensor, target: Tensor) -> None:
        # The order of the draws is that of the reference predictions.
        rng = np.random.default_rng(self.random_state)
        source_map, self.map_ = (
            _Map(self.tensor(rng.random((rows.shape[1], self.dimensions)) - 0.5))
            for rows in (source, target)
        )
        self.forest_ = self._initial_forest(rng, len(problem.classes))
        self._fit_source(source_map, source, self.tensor(problem.source_codes), rng)
        self._fit_target(target, self.tensor(problem.target_codes))

    def outputs(self, rows: Tensor) -> Tensor:
        routings = map(self.forest_.route, _chunks(self.map_.codes(rows)))
        return torch.cat([self.forest_.probabilities(routing) for routing in routings], dim=1).T

    def _initial_forest(self, rng: np.random.Generator, n_classes: int) -> Forest:
        needed, leaves = self.trees * self.tree_dimensions, 2**self.depth
        permutations = rng.random((math.ceil(needed / self.dimensions), self.dimensions)).argsort()
        coordinates = permutations.ravel()[:needed].reshape(self.trees, -1)
        splits = rng.random((self.trees, self.tree_dimensions + 1, leaves - 1)) - 0.5
        return Forest(
            self.tensor(coordinates),
            self.tensor(splits).mT.contiguous(),
            self.tensor(np.full((self.trees, leaves, n_classes), 1 / n_classes)),
        )

    def _fit_source(
        self, source_map: "_Map", rows: Tensor, labels: Tensor, rng: np.random.Generator
    ) -> None:
        """Train the source map and the splits by gradient, and the leaves by re-estimation."""
        forest = self.forest_
        optimizer = _RMSprop([*source_map.parameters, forest.splits], self.learning_rate)
        classes = one_hot(labels).to(rows)
        n_batches = min(_SOURCE_BATCHES, len(rows))
        n_kept = len(rows) // n_batches * n_batches
        estimates: dict[int, Tensor] = {}
        for _ in range(self.source_epochs):
            order = self.tensor(rng.random(len(rows)).argsort()[:n_kept])
            hits = []
            for slot, batch in enumerate(order.view(-1, n_batches).T):
                batch_rows, batch_labels = rows[batch], labels[batch]
                codes = source_map.codes(batch_rows)
                routing = forest.route(codes)
                hits.append(forest.probabilities(routing).argmax(dim=0) == batch_labels)
                mass = forest.supervised_mass(routing, batch_labels)
                signals = forest.signals(routing, mass)
                to_map = _map_gradients(batch_rows, codes, forest.code_signals(signals, codes))
                optimizer.step([*to_map, signals @ routing.inputs.mT / len(batch)])
                counts = mass @ classes[batch] + _LEAF_SMOOTHING
                estimates[slot] = counts / counts.sum(dim=2, keepdim=True)
                forest.leaves = torch.stack(list(estimates.values())).mean(dim=0)
            if int(torch.cat(hits).sum()) / n_kept >= _SOURCE_ACCURACY:
                break

    def _fit_target(self, rows: Tensor, labels: Tensor) -> None:
        """Fit the target map to the frozen forest. Both losses share one optimiser state."""
        optimizer = _RMSprop(self.map_.parameters, self.learning_rate)
        labeled = rows[: len(labels)]
        for _ in range(self.steps):
            codes = self.map_.codes(labeled)
            signals = supervised_signals(self.forest_, codes, labels)
            optimizer.step(_map_gradients(labeled, codes, signals))
            codes = self.map_.codes(rows)
            signals = embedding_signals(self.forest_, codes).mul_(self.embedding_weight)
            optimizer.step(_map_gradients(rows, codes, signals))


def supervised_signals(forest: Forest, codes: Tensor, labels: Tensor) -> Tensor:
    """The derivative by the codes of −Σ_t log p_t(y|x), over the splits' sharpness."""
    routing = forest.route(codes)
    signals = forest.signals(routing, forest.supervised_mass(routing, labels))
    return forest.code_signals(signals, codes)


def embedding_signals(forest: Forest, codes: Tensor) -> Tensor:
    """The same for −Σ_c p(c|x)²/p̄_c, with the mean p̄_c over the rows held constant."""
    chunks = _chunks(codes)
    kept = [forest.route(chunk) for chunk in chunks[:_KEPT_CHUNKS]]

    def routings() -> Iterator[Routing]:
        return chain(kept, map(forest.route, chunks[_KEPT_CHUNKS:]))

    probabilities = [forest.probabilities(routing) for routing in routings()]
    overall = torch.cat(probabilities, dim=1).mean(dim=1, keepdim=True)
    signals = []
    for chunk, routing, p in zip(chunks, routings(), probabilities, strict=True):
        mass = forest.embedding_mass(routing, p / overall)
        signals.append(forest.code_signals(forest.signals(routing, mass), chunk))
    return torch.cat(signals, dim=1)


def _chunks(codes: Tensor) -> tuple[Tensor, ...]:
    return codes.split(_CPU_CHUNK, dim=1) if codes.is_cpu else (codes,)


class _Map:
    """A domain's map z = tanh(Wᵀx + b) into the shared space."""

    def __init__(self, weight: Tensor) -> None:
        self.parameters = [weight.T.contiguous(), weight.new_zeros(weight.shape[1], 1)]

    def codes(self, rows: Tensor) -> Tensor:
        """(dimensions, rows)."""
        weight, bias = self.parameters
        return torch.addmm(bias, weight, rows.T).tanh_()


def _map_gradients(rows: Tensor, codes: Tensor, signals: Tensor) -> list[Tensor]:
    """The batch mean of the gradients of a map's parameters."""
    delta = signals * (1 - codes**2) / len(rows)
    return [delta @ rows, delta.sum(dim=1, keepdim=True)]


class _RMSprop:
    """The authors' update. torch.optim would take longer to import than a small fit takes."""

    def __init__(self, parameters: list[Tensor], learning_rate: float) -> None:
        self.parameters, self.learning_rate = parameters, learning_rate
        self.squares = [torch.zeros_like(values) for values in parameters]

    def step(self, gradients: list[Tensor]) -> None:
        for values, squares, gradient in zip(self.parameters, self.squares, gradients, strict=True):
            squares.mul_(0.9).addcmul_(gradient, gradient, value=0.1)
            values.addcdiv_(gradient, squares.sqrt().add_(1e-8), value=-self.learning_rate)
