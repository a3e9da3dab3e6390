"""The reader in PyTorch: the same sums as its ONNX graph, with an adapter that can learn."""

from itertools import product
from pathlib import Path

import torch
from safetensors.torch import load_file
from torch import Tensor, nn
from torch.nn.functional import gelu, layer_norm, linear

from app.oracle.embedded.graphs.deberta import HEAD_WIDTH, SUPPORT_LAYERS, indexes
from training.products import Int8Matrix, Product

LAYERS, WIDTH = 24, 1024
FROZEN_LAYERS = 12
RANK = 8
GAIN = 2  # of the low-rank change
SUPPORT_WIDTH = 64
EPSILON = 1e-7

_PROJECTIONS = [f"attention.self.{part}_proj" for part in ("query", "key", "value")]
_ADAPTED = [*_PROJECTIONS, "attention.output.dense", "intermediate.dense", "output.dense"]


class Network:
    """The base's products are taken in int8; all else is float32."""

    def __init__(self, checkpoint: Path) -> None:
        self._base = {name: value.float() for name, value in load_file(checkpoint).items()}
        self._positions = self._position_tables()
        self._matrices = {}
        for number, part in product(range(LAYERS), _ADAPTED):
            name = f"deberta.encoder.layer.{number}.{part}"
            weight = self._base[f"{name}.weight"]
            transposed = Int8Matrix(weight.T) if number >= FROZEN_LAYERS else None
            self._matrices[name] = Int8Matrix(weight), transposed
        self.adapter: dict[str, Tensor] = {}
        for number in range(FROZEN_LAYERS, LAYERS):
            for part in _ADAPTED:
                name = f"deberta.encoder.layer.{number}.{part}"
                outputs, inputs = self._base[f"{name}.weight"].shape
                self.adapter[f"{name}.down"] = torch.randn(RANK, inputs) / (3 * inputs) ** 0.5
                self.adapter[f"{name}.up"] = torch.zeros(outputs, RANK)
        # YES starts as entailment, NO between silence and contradiction, and UNKNOWN as rare.
        start = torch.tensor([[1, 0, 0], [0, 0.5, 0.5], [0, 0.3, 0]])
        self.adapter["classifier.weight"] = start @ self._base["classifier.weight"]
        self.adapter["classifier.bias"] = torch.tensor([0.0, 0.0, -3.0])
        for name, layer in {
            "support.dense": nn.Linear(WIDTH * len(SUPPORT_LAYERS), SUPPORT_WIDTH),
            "support.classifier": nn.Linear(SUPPORT_WIDTH, 2),
        }.items():
            self.adapter |= {f"{name}.{key}": value for key, value in layer.state_dict().items()}
        self.adapter["support.classifier.bias"].fill_(-2)
        for value in self.adapter.values():
            value.requires_grad_()

    def __call__(self, tokens: Tensor) -> tuple[Tensor, Tensor]:
        """For rows padded with 0: each row's answer logits, and each token's support logits."""
        places = {name: torch.tensor(value) for name, value in indexes(tokens.shape[1]).items()}
        padding = torch.where(tokens == 0, -1e4, 0)[:, None, None]
        embedded = self._base["deberta.embeddings.word_embeddings.weight"][tokens]
        states = [self._norm(embedded, "deberta.embeddings.LayerNorm")]
        for number in range(LAYERS):
            name = f"deberta.encoder.layer.{number}"
            states.append(self._layer(states[-1], name, places, padding))
        pooled = gelu(linear(states[-1][:, 0], *self._pair("pooler.dense")))
        joined = torch.cat([states[at] for at in SUPPORT_LAYERS], dim=-1)
        hidden = gelu(self._learnt(joined, "support.dense"))
        return self._learnt(pooled, "classifier"), self._learnt(hidden, "support.classifier")

    def shipped(self) -> dict[str, Tensor]:
        """The adapter as the graph's builder reads it."""
        return {
            name: (value.detach() * (GAIN if name.endswith(".up") else 1)).half()
            for name, value in self.adapter.items()
        }

    def _layer(
        self, state: Tensor, name: str, places: dict[str, Tensor], padding: Tensor
    ) -> Tensor:
        query, key, value = (
            self._linear(state, f"{name}.{part}").unflatten(-1, (-1, HEAD_WIDTH)).transpose(1, 2)
            for part in _PROJECTIONS
        )
        rows = slice(int(places["first"]), int(places["last"]))
        asking, asked = (self._positions[f"{name}.{part}"][:, rows] for part in _PROJECTIONS[:2])
        offsets = places["offsets"].expand(*query.shape[:2], -1, -1)
        to_position = torch.einsum("bhnd,hpd->bhnp", query, asked).gather(3, offsets)
        from_position = torch.einsum("bhnd,hpd->bhnp", key, asking).gather(3, offsets.mT).mT
        scores = (query @ key.mT + to_position + from_position) * (3 * HEAD_WIDTH) ** -0.5
        mixed = ((scores + padding).softmax(-1) @ value).transpose(1, 2).flatten(2)
        attended = self._linear(mixed, f"{name}.attention.output.dense")
        state = self._norm(attended + state, f"{name}.attention.output.LayerNorm")
        inner = gelu(self._linear(state, f"{name}.intermediate.dense"))
        outer = self._linear(inner, f"{name}.output.dense")
        return self._norm(outer + state, f"{name}.output.LayerNorm")

    def _position_tables(self) -> dict[str, Tensor]:
        table = self._base["deberta.encoder.rel_embeddings.weight"]
        middle, reach = len(table) // 2, int(indexes(1)["first"][0])
        table = self._norm(table[middle - reach : middle + reach + 1], "deberta.encoder.LayerNorm")
        names = [f"deberta.encoder.layer.{n}.{p}" for n in range(LAYERS) for p in _PROJECTIONS[:2]]
        return {
            name: linear(table, *self._pair(name)).unflatten(-1, (-1, HEAD_WIDTH)).transpose(0, 1)
            for name in names
        }

    def _linear(self, value: Tensor, name: str) -> Tensor:
        result = Product.apply(value, *self._matrices[name]).add_(self._base[f"{name}.bias"])
        if f"{name}.up" in self.adapter:
            low = linear(value, self.adapter[f"{name}.down"])
            result += linear(GAIN * low, self.adapter[f"{name}.up"])
        return result

    def _learnt(self, value: Tensor, name: str) -> Tensor:
        return linear(value, self.adapter[f"{name}.weight"], self.adapter[f"{name}.bias"])

    def _norm(self, value: Tensor, name: str) -> Tensor:
        return layer_norm(value, (WIDTH,), *self._pair(name), EPSILON)

    def _pair(self, name: str) -> tuple[Tensor, Tensor]:
        return self._base[f"{name}.weight"], self._base[f"{name}.bias"]
