"""DeBERTa-v3 with a classifier: tokens in, a logit for each label out.

An adapter adds low-rank changes to its weights, and replaces the classifier. It also brings a head
that scores each token, from the states that `SUPPORT_LAYERS` give.
"""

from pathlib import Path

import numpy as np

from app.oracle.embedded.graphs.builder import EMBEDDINGS, Array, Builder
from retrieval.encoder import Network

MAX_TOKENS = 256
SUPPORT_LAYERS = (-7, -1)
HEAD_WIDTH = 64

_LAYERS_BY_WIDTH = {768: 12, 1024: 24}
_POSITION_BUCKETS, _MAX_POSITION = 256, 512
_EPSILON = 1e-7


def _bucket(distance: Array) -> Array:
    """Near distances count exactly, and far ones by their logarithm."""
    near = _POSITION_BUCKETS // 2
    size = np.maximum(np.abs(distance), near)
    far = np.ceil(np.log(size / near) / np.log((_MAX_POSITION - 1) / near) * (near - 1)) + near
    return np.where(size > near, np.sign(distance) * far, distance).astype(np.int64)


_REACH = int(_bucket(np.array(MAX_TOKENS - 1)))


def indexes(length: int) -> dict[str, Array]:
    """The rows of the position tables that a sequence needs, and which one each pair uses."""
    places = np.arange(length)
    buckets = _bucket(places[:, None] - places)
    reach = buckets.max()
    return {
        "offsets": (buckets + reach)[None],
        "first": np.array([_REACH - reach]),
        "last": np.array([_REACH + reach + 1]),
    }


class Deberta(Network):
    """Runs what `build` wrote."""

    def __init__(self, folder: Path) -> None:
        super().__init__(folder)
        self._embeddings = np.load(folder / EMBEDDINGS, mmap_mode="r")

    def run(self, tokens: list[int]) -> list[Array]:
        inputs = {"embedded": self._embeddings[tokens].astype(np.float32), **indexes(len(tokens))}
        return [np.asarray(output, float) for output in self._session.run(None, inputs)]


def build(source: Path, target: Path, adapter: Path | None = None) -> None:
    from safetensors.numpy import load_file

    graph = _Graph(source, target, load_file(adapter) if adapter else {})
    shapes = {"offsets": (1, "n", "n"), "first": (1,), "last": (1,)}
    graph.save("deberta.embeddings.word_embeddings.weight", shapes, graph.outputs())


class _Graph(Builder):
    def __init__(self, source: Path, target: Path, adapter: dict[str, Array]) -> None:
        super().__init__(source, target)
        self._adapter = {name: value.astype(np.float32) for name, value in adapter.items()}
        self._width = len(self.tensor("pooler.dense.bias"))
        self._heads = self._width // HEAD_WIDTH

    def outputs(self) -> list[str]:
        square = self.op("Shape", "offsets", start=1)
        shape = self.op("Concat", np.array([self._heads]), square, axis=0)
        offsets = self.op("Expand", "offsets", shape)
        states = [self._norm("embedded", "deberta.embeddings.LayerNorm")]
        for number in range(_LAYERS_BY_WIDTH[self._width]):
            states.append(self._layer(states[-1], offsets, f"deberta.encoder.layer.{number}"))
        first = self.op("Gather", states[-1], np.array([0]))
        logits = self._head(first, "pooler.dense", "classifier")
        if not self._adapter:
            return [logits]
        joined = self.op("Concat", *(states[at] for at in SUPPORT_LAYERS), axis=1)
        return [logits, self._head(joined, "support.dense", "support.classifier")]

    def _head(self, value: str, inner: str, outer: str) -> str:
        hidden = self.op("Gelu", self.op("Gemm", value, *self._pair(inner), transB=1))
        return self.op("Gemm", hidden, *self._pair(outer), transB=1)

    def _layer(self, state: str, offsets: str, name: str) -> str:
        attended = self._attention(state, offsets, f"{name}.attention.self")
        attended = self._linear(attended, f"{name}.attention.output.dense")
        state = self._norm(self.op("Add", attended, state), f"{name}.attention.output.LayerNorm")
        inner = self.op("Gelu", self._linear(state, f"{name}.intermediate.dense"))
        outer = self._linear(inner, f"{name}.output.dense")
        return self._norm(self.op("Add", outer, state), f"{name}.output.LayerNorm")

    def _attention(self, state: str, offsets: str, name: str) -> str:
        """Disentangled attention: word to word, word to position, and position to word."""
        query = self._split(self._linear(state, f"{name}.query_proj"), [1, 0, 2])
        key = self._split(self._linear(state, f"{name}.key_proj"), [1, 2, 0])
        value = self._split(self._linear(state, f"{name}.value_proj"), [1, 0, 2])
        to_position = self.op("MatMul", query, self._positions(f"{name}.key_proj", [1, 2, 0]))
        from_position = self.op("MatMul", self._positions(f"{name}.query_proj", [1, 0, 2]), key)
        scores = self.op(
            "Sum",
            self.op("MatMul", query, key),
            self.op("GatherElements", to_position, offsets, axis=2),
            self.op("GatherElements", from_position, offsets, axis=1),
        )
        scores = self.op("Mul", scores, np.array((3 * HEAD_WIDTH) ** -0.5, np.float32))
        mixed = self.op("MatMul", self.op("Softmax", scores), value)
        return self.op("Reshape", self.op("Transpose", mixed, perm=[1, 0, 2]), np.array([0, -1]))

    def _split(self, value: str, order: list[int]) -> str:
        apart = self.op("Reshape", value, np.array([0, self._heads, -1]))
        return self.op("Transpose", apart, perm=order)

    def _positions(self, projection: str, order: list[int]) -> str:
        """The projected position table, which is the same for every input, and any adapter."""
        table = self.tensor("deberta.encoder.rel_embeddings.weight")
        table = table[_POSITION_BUCKETS - _REACH : _POSITION_BUCKETS + _REACH + 1]
        table = table - table.mean(axis=1, keepdims=True)
        table /= np.sqrt(table.var(axis=1, keepdims=True) + _EPSILON)
        gain, shift = self._pair("deberta.encoder.LayerNorm")
        weight, bias = self._pair(projection)
        table = ((table * gain + shift) @ weight.T + bias).reshape(len(table), self._heads, -1)
        return self.op("Slice", table.transpose(order), "first", "last", np.array([order.index(0)]))

    def _linear(self, value: str, name: str) -> str:
        weight, bias = self._pair(name)
        if f"{name}.up" in self._adapter:
            weight = weight + self._adapter[f"{name}.up"] @ self._adapter[f"{name}.down"]
        return self.op("Add", self.product(value, weight), bias)

    def _norm(self, value: str, name: str) -> str:
        return self.op("LayerNormalization", value, *self._pair(name), epsilon=_EPSILON)

    def _pair(self, name: str) -> tuple[Array, Array]:
        if f"{name}.weight" in self._adapter:
            return self._adapter[f"{name}.weight"], self._adapter[f"{name}.bias"]
        return self.tensor(f"{name}.weight"), self.tensor(f"{name}.bias")
