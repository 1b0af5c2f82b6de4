"""Three equal ways to train the product X W of fixed rows X and a weight matrix W.

This first layer is most of an encoder's work. `backward` takes the loss's derivative with respect
to the product, and leaves a gradient on each tensor of `parameters`.
"""

from typing import Protocol

import torch
from torch import Tensor
from torch.nn.functional import embedding_bag

# Columns of W that stay in cache while the rows' non-zero entries pass over them.
_BLOCK_COLUMNS = 64
# A multiplication in a sparse product takes about as long as this many in a dense one.
_SPARSE_COST = 3.5


def matmul(left: Tensor, right: Tensor) -> Tensor:
    """`left @ right` without autograd, through oneDNN where that applies.

    On AMD processors it is about twice as fast as MKL, which `@` calls. torch's public routes to
    oneDNN lose that gain in copies, so this is the operator that `torch.compile` emits.
    """
    if left.is_cpu and left.dtype == torch.float32 and torch.backends.mkldnn.is_available():
        return torch.ops.mkldnn._linear_pointwise(left, right.T, None, "none", [], "")
    return left @ right


class Product(Protocol):
    parameters: list[Tensor]

    def forward(self) -> Tensor: ...

    def backward(self, delta: Tensor) -> None: ...

    def weight(self) -> Tensor: ...


class DenseProduct:
    """Plain matrix products."""

    def __init__(self, rows: Tensor, weight: Tensor) -> None:
        self.rows = rows
        self.parameters = [weight]

    def forward(self) -> Tensor:
        return matmul(self.rows, self.weight())

    def backward(self, delta: Tensor) -> None:
        self.weight().grad = matmul(self.rows.T, delta)

    def weight(self) -> Tensor:
        return self.parameters[0]


class SparseProduct:
    """Skips the zeros of X, which are most entries of word counts and of rectified features."""

    def __init__(self, rows: Tensor, weight: Tensor) -> None:
        self.rows, self.columns = _SparseMatrix(rows), _SparseMatrix(rows.T)
        self.parameters = [block.contiguous() for block in weight.split(_BLOCK_COLUMNS, dim=1)]

    def forward(self) -> Tensor:
        return torch.cat([self.rows.times(block) for block in self.parameters], dim=1)

    def backward(self, delta: Tensor) -> None:
        for block, part in zip(self.parameters, delta.split(_BLOCK_COLUMNS, dim=1), strict=True):
            block.grad = self.columns.times(part.contiguous())

    def weight(self) -> Tensor:
        return torch.cat(self.parameters, dim=1)


class GramProduct:
    """W = a W⁰ + XᵀG, which costs one product with XXᵀ a step, however wide X is.

    SGD is linear in the gradient Xᵀδ, so stepping G along δ, and letting `a` only decay,
    reproduces its path. Adam is not linear, and cannot use this form.
    """

    def __init__(self, rows: Tensor, weight: Tensor) -> None:
        self.rows, self.initial = rows, weight
        self.gram, self.start = rows @ rows.T, rows @ weight
        self.a, self.G = weight.new_ones(1), torch.zeros_like(self.start)
        self.a.grad = torch.zeros_like(self.a)
        self.parameters = [self.a, self.G]

    def forward(self) -> Tensor:
        return matmul(self.gram, self.G).addcmul_(self.start, self.a)

    def backward(self, delta: Tensor) -> None:
        self.G.grad = delta

    def weight(self) -> Tensor:
        return (self.rows.T @ self.G).addcmul_(self.initial, self.a)


def cheapest_product(rows: Tensor, weight: Tensor, linear_updates: bool) -> Product:
    """The form with the least work per step and column of W."""
    costs: dict[type[DenseProduct | SparseProduct | GramProduct], float] = {
        DenseProduct: 2 * rows.numel()
    }
    if rows.is_cpu:
        costs[SparseProduct] = 2 * _SPARSE_COST * int(rows.count_nonzero())
    if linear_updates:
        costs[GramProduct] = len(rows) ** 2
    return min(costs, key=costs.__getitem__)(rows, weight)


class _SparseMatrix:
    """Compressed rows. `embedding_bag` multiplies them several times faster than `torch.sparse`."""

    def __init__(self, matrix: Tensor) -> None:
        rows, columns = matrix.nonzero(as_tuple=True)
        counts = matrix.count_nonzero(dim=1)
        self.values = matrix[rows, columns]
        self.columns, self.starts = columns.int().contiguous(), (counts.cumsum(0) - counts).int()

    def times(self, dense: Tensor) -> Tensor:
        return embedding_bag(
            self.columns, dense, self.starts, mode="sum", per_sample_weights=self.values
        )
