"""The layers of STN, SSAN and JMEA.

The encoders back-propagate by hand, which lets them work in place and frees the first layer from
being a plain matrix. Autograd handles everything after the codes.
"""

from collections.abc import Sequence
from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn.functional import leaky_relu_, normalize

from hdabench_plugins.methods.deep.products import cheapest_product, matmul

_SLOPE = 0.2
_SHORTEST = 1e-12


class Layer(NamedTuple):
    weight: Tensor
    bias: Tensor

    def activate(self, inputs: Tensor) -> Tensor:
        """φ(xW + b), with φ a leaky ReLU."""
        return _add_and_activate(inputs @ self.weight, self.bias)


def encode(rows: Tensor, first: Layer, second: Layer) -> Tensor:
    """The codes z = v/‖v‖, where v = φ(φ(xW₁ + b₁)W₂ + b₂)."""
    return normalize(second.activate(first.activate(rows)), eps=_SHORTEST)


class Encoder:
    """`encode` on one domain's training rows, with its gradient."""

    def __init__(self, rows: Tensor, first: Layer, second: Layer, linear_updates: bool) -> None:
        self.product = cheapest_product(rows, first.weight, linear_updates)
        self.first_bias, self.second = first.bias, second
        self.weights = [*self.product.parameters, second.weight]
        self.biases = [first.bias, second.bias]

    def forward(self, codes: Tensor) -> None:
        """Write the rows' codes into `codes`."""
        self.hidden = _add_and_activate(self.product.forward(), self.first_bias)
        outputs = _add_and_activate(matmul(self.hidden, self.second.weight), self.second.bias)
        self.lengths = torch.linalg.vector_norm(outputs, dim=1, keepdim=True).clamp_(min=_SHORTEST)
        self.codes = torch.div(outputs, self.lengths, out=codes)

    def backward(self, gradient: Tensor) -> None:
        """Set the parameters' gradients from that of the codes, which is overwritten."""
        along = (gradient * self.codes).sum(dim=1, keepdim=True)
        delta = gradient.addcmul_(self.codes, along, value=-1).div_(self.lengths)
        delta = _through_activation(delta, self.codes)
        self.second.weight.grad = matmul(self.hidden.T, delta)
        self.second.bias.grad = delta.sum(dim=0)
        delta = _through_activation(matmul(delta, self.second.weight.T), self.hidden)
        self.first_bias.grad = delta.sum(dim=0)
        self.product.backward(delta)

    def layers(self) -> Sequence[Layer]:
        return Layer(self.product.weight(), self.first_bias), self.second


def _add_and_activate(product: Tensor, bias: Tensor) -> Tensor:
    return leaky_relu_(product.add_(bias), _SLOPE)


def _through_activation(delta: Tensor, outputs: Tensor) -> Tensor:
    """Multiply `delta` in place by φ′, read from the sign of φ's outputs."""
    return torch.ops.aten.leaky_relu_backward(delta, outputs, _SLOPE, True, grad_input=delta)
