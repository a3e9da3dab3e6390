"""The model in PyTorch: the same sums as its ONNX graph, with an adapter that can learn."""

from collections.abc import Sequence
from pathlib import Path

import torch
from safetensors.torch import load_file
from torch import Tensor
from torch.nn.functional import gelu, layer_norm, linear

from app.oracle.embedded.graphs.builder import MAX_WEIGHT
from app.oracle.embedded.graphs.deberta import (
    EPSILON,
    HEAD_WIDTH,
    HEADS,
    LAYERS,
    MATRICES,
    SCALE,
    SENTENCE_LAYER,
    WIDTH,
)
from app.oracle.embedded.network import LEAST_ATTENTION
from training.packing import Pack

FROZEN_LAYERS = 6  # the lowest, which saves a seventh of the time
RANK = 16
GAIN = 2  # of the low-rank change
SUPPORT_WIDTH = 128

Weights = dict[str, Tensor]
Tensors = Sequence[Tensor]


class Network:
    """The frozen base. Its products are taken in int8, as in serving, and attention in bfloat16."""

    def __init__(self, checkpoint: Path) -> None:
        self._base = load_file(checkpoint)
        self._layers = [self._frozen(f"deberta.encoder.layer.{n}") for n in range(LAYERS)]

    def new_adapter(self) -> Weights:
        adapter = {}
        for number, layer in list(enumerate(self._layers))[FROZEN_LAYERS:]:
            for name in MATRICES:
                inputs, outputs = layer[f"{name}.forward"].shape
                adapter[f"{number}.{name}.down"] = torch.randn(RANK, inputs) / (3 * inputs) ** 0.5
                adapter[f"{number}.{name}.up"] = torch.zeros(outputs, RANK)
        # YES starts as entailment, NO between silence and contradiction, and UNKNOWN as rare.
        start = torch.tensor([[1, 0, 0], [0, 0.5, 0.5], [0, 0.3, 0]]).repeat(2, 1)
        adapter["classifier.weight"] = start @ self._base["classifier.weight"].float()
        adapter["classifier.bias"] = torch.tensor([0.0, 0.0, -3.0]).repeat(2)
        for name, shape in {
            "attention": (LAYERS * HEADS, SUPPORT_WIDTH),
            "sentence": (WIDTH, SUPPORT_WIDTH),
            "question": (2 * WIDTH, 2 * SUPPORT_WIDTH),
            "classifier": (SUPPORT_WIDTH, 3),
        }.items():
            layer = torch.nn.Linear(*shape).state_dict()
            adapter |= {f"support.{name}.{key}": value for key, value in layer.items()}
        adapter["support.classifier.bias"].fill_(-3)
        return adapter

    def __call__(self, adapter: Weights, pack: Pack) -> tuple[Tensor, Tensor]:
        """Each item's logits; and for each item and sentence, those of its support."""
        embedded = self._base["deberta.embeddings.word_embeddings.weight"][pack.tokens].float()
        states = [_norm(embedded, *self._pair("deberta.embeddings.LayerNorm"))]
        attention = []
        for number, frozen in enumerate(self._layers):
            weights = frozen | {
                f"{name}.{part}": adapter[f"{number}.{name}.{part}"]
                for name in MATRICES
                for part in ("down", "up")
                if number >= FROZEN_LAYERS
            }
            state, heeded = _layer(states[-1], weights, pack)
            states.append(state)
            attention.append(heeded)

        def learnt(value: Tensor, name: str) -> Tensor:
            return linear(value, adapter[f"{name}.weight"], adapter[f"{name}.bias"])

        last, middle = states[-1][pack.starts], states[SENTENCE_LAYER]
        logits = learnt(gelu(linear(last, *self._pair("pooler.dense"))), "classifier")

        size = pack.sentences.shape[1]
        shares = (torch.cat(attention).float() @ pack.sentences.T).permute(1, 2, 0)
        shares = (shares + LEAST_ATTENTION).log()
        sentences = pack.sentences @ middle[:size] / pack.sentences.sum(1, keepdim=True)
        asked = torch.cat([last, pack.means @ middle[size:]], dim=1)
        gate, shift = learnt(asked, "support.question")[:, None].chunk(2, dim=-1)
        hidden = learnt(shares - shares.mean(1, keepdim=True), "support.attention")
        hidden = hidden + learnt(sentences, "support.sentence") * gate + shift
        return logits, learnt(gelu(hidden), "support.classifier")

    def _frozen(self, layer: str) -> Weights:
        frozen = {}
        for name, parts in MATRICES.items():
            pairs = [self._pair(f"{layer}.{part}") for part in parts]
            weight, frozen[f"{name}.bias"] = map(torch.cat, zip(*pairs, strict=True))
            small, scale = _rounded(weight, MAX_WEIGHT)
            frozen[f"{name}.forward"], frozen[f"{name}.scale"] = small.T.contiguous(), scale[:, 0]
            frozen[f"{name}.backward"] = small
        for name, part in {"first": "attention.output", "second": "output"}.items():
            frozen[f"{name}.gain"], frozen[f"{name}.shift"] = self._pair(
                f"{layer}.{part}.LayerNorm"
            )
        table = self._base["deberta.encoder.rel_embeddings.weight"].float()
        table = _norm(table, *self._pair("deberta.encoder.LayerNorm"))
        for name, scale in {"query": SCALE, "key": 1}.items():
            projected = linear(table, *self._pair(f"{layer}.attention.self.{name}_proj")) * scale
            frozen[f"positions.{name}"] = _by_head(projected).bfloat16().contiguous()
        return frozen

    def _pair(self, name: str) -> tuple[Tensor, Tensor]:
        return self._base[f"{name}.weight"].float(), self._base[f"{name}.bias"].float()


def shipped(adapter: Weights) -> Weights:
    """The adapter as the graph's builder reads it."""
    return {
        name: (value * (GAIN if name.endswith(".up") else 1)).half()
        for name, value in adapter.items()
    }


def _layer(state: Tensor, weights: Weights, pack: Pack) -> tuple[Tensor, Tensor]:
    """The new states, and each item's mean attention to each token of the context, by head."""
    size = pack.sentences.shape[1]
    context, items = zip(
        *(each.split([size, len(state) - size], dim=1) for each in _project(state, weights)),
        strict=True,
    )
    context, items = ([each.contiguous() for each in part] for part in (context, items))

    def positions(rows: slice, offsets: Tensor) -> tuple[Tensor, ...]:
        tables = (weights[f"positions.{name}"][:, rows].contiguous() for name in ("query", "key"))
        return *tables, offsets

    read = _attend_within(*context, positions(*pack.within_context))
    far, near = positions(*pack.to_context), positions(*pack.within_row)
    asked, heeded = _attend_across(items, context[1:], far, near, pack.places, pack.mask)
    mixed = torch.cat([read, asked], dim=1)
    return _feed_forward(mixed, state, weights), pack.means.bfloat16() @ heeded


@torch.compile(dynamic=True)
def _attend_within(query: Tensor, key: Tensor, value: Tensor, positions: Tensors) -> Tensor:
    return _scores(query, key, positions).softmax(-1) @ value


@torch.compile(dynamic=True)
def _attend_across(
    items: Tensors, context: Tensors, far: Tensors, near: Tensors, places: Tensor, mask: Tensor
) -> tuple[Tensor, Tensor]:
    """Each item attends to the context, which is far, and to its own part of its row."""
    (key, value), (asking, asked, offsets) = context, far
    to_context = items[0] @ key.mT + _pick(items[0] @ asked.mT, offsets[places])
    to_context = to_context + _pick(key @ asking.mT, offsets.T).mT.contiguous()[:, places]
    query, own_key, own_value = (each.unflatten(1, mask.shape[:2]) for each in items)
    to_row = (_scores(query, own_key, near) + mask).flatten(1, 2)
    chances = torch.cat([to_context, to_row], dim=-1).softmax(-1)
    to_context, to_row = chances.split([key.shape[1], mask.shape[1]], dim=-1)
    from_row = to_row.unflatten(1, mask.shape[:2]) @ own_value
    return to_context @ value + from_row.flatten(1, 2), to_context


def _scores(query: Tensor, key: Tensor, positions: Tensors) -> Tensor:
    """Disentangled attention: word to word, word to position, and position to word."""
    asking, asked, offsets = positions
    shape = (*query.shape[:-1], -1)
    to_position = _pick((query.flatten(1, -2) @ asked.mT).view(shape), offsets)
    from_position = _pick((key.flatten(1, -2) @ asking.mT).view(shape), offsets.T).mT
    return query @ key.mT + to_position + from_position


def _pick(scores: Tensor, offsets: Tensor) -> Tensor:
    return scores.gather(-1, offsets.contiguous().expand(*scores.shape[:-1], -1))


@torch.compile(dynamic=True)
def _project(state: Tensor, weights: Weights) -> tuple[Tensor, ...]:
    query, key, value = _linear(state, weights, "attend").chunk(3, dim=-1)
    return tuple(_by_head(each).bfloat16().contiguous() for each in (query * SCALE, key, value))


@torch.compile(dynamic=True)
def _feed_forward(mixed: Tensor, state: Tensor, weights: Weights) -> Tensor:
    attended = _linear(mixed.transpose(0, 1).flatten(1).float(), weights, "mix")
    state = _norm(attended + state, weights["first.gain"], weights["first.shift"])
    outer = _linear(gelu(_linear(state, weights, "widen")), weights, "narrow")
    return _norm(outer + state, weights["second.gain"], weights["second.shift"])


def _linear(value: Tensor, weights: Weights, name: str) -> Tensor:
    frozen = (weights[f"{name}.{part}"] for part in ("forward", "backward", "scale"))
    result = _Product.apply(value, *frozen) + weights[f"{name}.bias"]
    if f"{name}.up" not in weights:
        return result
    low = value.bfloat16() @ weights[f"{name}.down"].bfloat16().T
    return result + low @ (GAIN * weights[f"{name}.up"]).bfloat16().T


class _Product(torch.autograd.Function):
    """With a frozen matrix, each token on its own scale. The gradient ignores the rounding."""

    @staticmethod
    def forward(context, value: Tensor, forward: Tensor, backward: Tensor, scale: Tensor) -> Tensor:
        context.save_for_backward(backward, scale)
        small, step = _rounded(value)
        return torch._int_mm(small, forward) * step * scale

    @staticmethod
    def backward(context, gradient: Tensor) -> tuple[Tensor, None, None, None]:
        backward, scale = context.saved_tensors
        small, step = _rounded(gradient * scale)
        return torch._int_mm(small, backward) * step, None, None, None


def _rounded(value: Tensor, most: int = 127) -> tuple[Tensor, Tensor]:
    step = value.abs().amax(-1, keepdim=True).clamp(min=1e-20) / most
    return (value * (1 / step)).round().to(torch.int8), step


def _by_head(value: Tensor) -> Tensor:
    return value.unflatten(-1, (HEADS, HEAD_WIDTH)).transpose(0, 1)


def _norm(value: Tensor, gain: Tensor, shift: Tensor) -> Tensor:
    return layer_norm(value, (WIDTH,), gain, shift, EPSILON)
