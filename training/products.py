"""Products with frozen weights in int8, which a processor takes twice as fast as float32."""

import torch
from torch import Tensor

from app.oracle.embedded.graphs.builder import MAX_WEIGHT

_MAX_INPUT = 126
_ZERO = 128  # unsigned inputs have a fast kernel on every processor
_TINY = 1e-20


class Int8Matrix:
    def __init__(self, weight: Tensor) -> None:
        self._scale = weight.abs().amax(1).clamp(min=_TINY) / MAX_WEIGHT
        small = (weight / self._scale[:, None]).round().to(torch.int8).contiguous()
        self._packed = torch.ops.onednn.qlinear_prepack(small, None)
        self._zeros = torch.zeros(len(weight), dtype=torch.long)

    def times(self, value: Tensor) -> Tensor:
        """`value @ weight.T`, each token on its own scale, as in serving."""
        step = value.abs().amax(-1, keepdim=True).clamp(min=_TINY) / _MAX_INPUT
        small = (value / step).round_().add_(_ZERO).to(torch.uint8).contiguous()
        weights = self._packed, self._scale, self._zeros
        return torch.ops.onednn.qlinear_pointwise(
            small, 1.0, _ZERO, *weights, None, 1.0, 0, torch.float32, "none", [], ""
        ).mul_(step)


class Product(torch.autograd.Function):
    """Given a matrix and its transpose. The gradient passes as if nothing were rounded."""

    @staticmethod
    def forward(context, value: Tensor, matrix: Int8Matrix, transposed: Int8Matrix) -> Tensor:
        context.transposed = transposed
        return matrix.times(value)

    @staticmethod
    def backward(context, gradient: Tensor) -> tuple[Tensor, None, None]:
        return context.transposed.times(gradient), None, None
