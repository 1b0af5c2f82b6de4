"""The training loop of STN, SSAN and JMEA: an encoder per domain, and heads on their codes."""

import math
from collections.abc import Callable
from functools import partial

import numpy as np
import torch
from pydantic import NonNegativeFloat, PositiveFloat, PositiveInt
from torch import Tensor

from hdabench import Problem
from hdabench_plugins.methods.deep.base import TorchMethod
from hdabench_plugins.methods.deep.encoders import Encoder, Layer, encode
from hdabench_plugins.methods.deep.groups import Groups

DrawLayer = Callable[..., Layer]


class EncoderNetwork(TorchMethod):
    """Subclasses define `loss`, and may change the heads and the optimiser.

    `objective_` holds the loss of each step, without the weight penalty.
    """

    fidelity = "paper"

    dimensions: PositiveInt = 256
    steps: PositiveInt = 300
    learning_rate: PositiveFloat = 0.001
    weight_decay: NonNegativeFloat = 0.001

    def loss(self, codes: Tensor, heads: list[Layer], groups: Groups, step: int) -> Tensor:
        """The objective without the weight penalty, which the optimiser adds to the gradient."""
        raise NotImplementedError

    def heads(self, draw: DrawLayer, n_classes: int) -> list[Layer]:
        """The layers that read the codes. The first one predicts."""
        return [draw(self.dimensions, n_classes)]

    def optimizer(self, weights: list[Tensor], biases: list[Tensor]) -> torch.optim.Optimizer:
        # Adam's weight decay, unlike AdamW's, is exactly the gradient of an L2 penalty.
        groups: list[dict[str, object]] = [
            {"params": weights, "weight_decay": self.weight_decay},
            {"params": biases},
        ]
        return torch.optim.Adam(groups, lr=self.learning_rate, fused=True)

    def has_linear_updates(self) -> bool:
        """Whether the optimiser's steps are linear in the gradients."""
        return False

    def fill(self, values: Tensor, std: float, generator: torch.Generator) -> Tensor:
        """Draw initial values: normal, truncated at two standard deviations."""
        # Inverting the distribution is several times faster than `trunc_normal_`'s rejection.
        edge = math.erf(2 / math.sqrt(2))
        return values.uniform_(-edge, edge, generator=generator).erfinv_().mul_(math.sqrt(2) * std)

    def initial_layers(self, problem: Problem) -> tuple[list[Layer], list[Layer], list[Layer]]:
        """The source encoder's layers, the target encoder's, and the heads."""
        seed = int(np.random.default_rng(self.random_state).integers(2**32))
        draw = partial(self._draw_layer, torch.Generator().manual_seed(seed))
        source, target = (
            [draw(width, hidden), draw(hidden, self.dimensions)]
            for width, hidden in self._widths(problem)
        )
        return source, target, self.heads(draw, len(problem.classes))

    def train(self, problem: Problem, source: Tensor, target: Tensor) -> None:
        encoders, heads = self._initial_network(problem, source, target)
        optimizer = self.optimizer(
            [*encoders[0].weights, *encoders[1].weights, *(head.weight for head in heads)],
            [*encoders[0].biases, *encoders[1].biases, *(head.bias for head in heads)],
        )
        sizes = [len(source), len(target)]
        codes = source.new_empty(sum(sizes), self.dimensions)
        groups = Groups(self.tensor(problem.source_codes), self.tensor(problem.target_codes), codes)
        head_parameters = [values.requires_grad_() for head in heads for values in head]
        losses = source.new_empty(self.steps)
        for step in range(self.steps):
            for encoder, part in zip(encoders, codes.split(sizes), strict=True):
                encoder.forward(part)
            inputs = codes.detach().requires_grad_()
            with torch.enable_grad():
                loss = self.loss(inputs, heads, groups, step)
            to_codes, *to_heads = torch.autograd.grad(loss, [inputs, *head_parameters])
            for values, gradient in zip(head_parameters, to_heads, strict=True):
                values.grad = gradient.contiguous()
            for encoder, part in zip(encoders, to_codes.split(sizes), strict=True):
                encoder.backward(part)
            optimizer.step()
            losses[step] = loss
        optimizer.zero_grad()
        self.layers_ = [*encoders[1].layers(), heads[0]]
        self.objective_ = losses.tolist()

    def outputs(self, rows: Tensor) -> Tensor:
        first, second, head = self.layers_
        return head.activate(encode(rows, first, second))

    def memory_bytes(self, problem: Problem) -> float:
        """Each weight has a gradient and two moments; the first layer grows with width squared."""
        numbers = 0
        for rows, (width, hidden) in zip(
            (problem.X_source, problem.features.target), self._widths(problem), strict=True
        ):
            numbers += 5 * hidden * (width + self.dimensions)
            numbers += len(rows) * (5 * width + 4 * hidden + 6 * self.dimensions)
        return 4 * numbers

    def _initial_network(
        self, problem: Problem, source: Tensor, target: Tensor
    ) -> tuple[list[Encoder], list[Layer]]:
        *layers, heads = self.initial_layers(problem)
        return [
            Encoder(rows, first, second, self.has_linear_updates())
            for rows, (first, second) in zip((source, target), layers, strict=True)
        ], heads

    def _widths(self, problem: Problem) -> list[tuple[int, int]]:
        """The input and hidden width of each domain's encoder."""
        widths = problem.X_source.shape[1], problem.X_unlabeled.shape[1]
        return [(width, (width + self.dimensions) // 2) for width in widths]

    def _draw_layer(
        self, generator: torch.Generator, inputs: int, outputs: int, std: float = 0.01
    ) -> Layer:
        """Drawn on the CPU, so that a seed gives the same start on every device."""
        weight, bias = (
            self.fill(torch.empty(shape, device=generator.device), std, generator)
            for shape in ((inputs, outputs), (outputs,))
        )
        return Layer(*(values.to(self.device, self.precision()) for values in (weight, bias)))
