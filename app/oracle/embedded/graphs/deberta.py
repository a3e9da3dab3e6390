"""DeBERTa-v3-base with a classifier: a pair of texts in, a logit for each label out."""

from pathlib import Path

import numpy as np

from app.oracle.embedded.graphs.builder import Array, Builder

MAX_TOKENS = 256

_LAYERS, _HEADS, _WIDTH = 12, 12, 768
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


def build(source: Path, target: Path) -> None:
    graph = _Deberta(source, target, _HEADS)
    shapes = {"offsets": (1, "n", "n"), "first": (1,), "last": (1,)}
    graph.save("deberta.embeddings.word_embeddings.weight", shapes, graph.logits())


class _Deberta(Builder):
    def logits(self) -> str:
        shape = self.op("Concat", np.array([_HEADS]), self.op("Shape", "offsets", start=1), axis=0)
        offsets = self.op("Expand", "offsets", shape)
        state = self._norm("embedded", "deberta.embeddings.LayerNorm")
        for number in range(_LAYERS):
            state = self._layer(state, offsets, f"deberta.encoder.layer.{number}")
        pooled = self.op("Gather", state, np.array([0]))
        pooled = self.op("Gelu", self.op("Gemm", pooled, *self._pair("pooler.dense"), transB=1))
        return self.op("Gemm", pooled, *self._pair("classifier"), transB=1)

    def _layer(self, state: str, offsets: str, name: str) -> str:
        attended = self._attention(state, offsets, f"{name}.attention.self")
        attended = self._linear(attended, f"{name}.attention.output.dense")
        state = self._norm(self.op("Add", attended, state), f"{name}.attention.output.LayerNorm")
        inner = self.op("Gelu", self._linear(state, f"{name}.intermediate.dense"))
        outer = self._linear(inner, f"{name}.output.dense")
        return self._norm(self.op("Add", outer, state), f"{name}.output.LayerNorm")

    def _attention(self, state: str, offsets: str, name: str) -> str:
        """Disentangled attention: word to word, word to position, and position to word."""
        query = self.split_heads(self._linear(state, f"{name}.query_proj"))
        key = self.split_heads(self._linear(state, f"{name}.key_proj"), transposed=True)
        to_position = self.op("MatMul", query, self._positions(f"{name}.key_proj", [1, 2, 0]))
        from_position = self.op("MatMul", self._positions(f"{name}.query_proj", [1, 0, 2]), key)
        scores = self.op(
            "Sum",
            self.op("MatMul", query, key),
            self.op("GatherElements", to_position, offsets, axis=2),
            self.op("GatherElements", from_position, offsets, axis=1),
        )
        scores = self.op("Mul", scores, np.array((3 * _WIDTH / _HEADS) ** -0.5, np.float32))
        return self.attend(scores, self._linear(state, f"{name}.value_proj"))

    def _positions(self, projection: str, order: list[int]) -> str:
        """The projected position table, which is the same for every input."""
        table = self.tensor("deberta.encoder.rel_embeddings.weight")
        table = table[_POSITION_BUCKETS - _REACH : _POSITION_BUCKETS + _REACH + 1]
        table = table - table.mean(axis=1, keepdims=True)
        table /= np.sqrt(table.var(axis=1, keepdims=True) + _EPSILON)
        gain, shift = self._pair("deberta.encoder.LayerNorm")
        weight, bias = self._pair(projection)
        table = ((table * gain + shift) @ weight.T + bias).reshape(len(table), _HEADS, -1)
        return self.op("Slice", table.transpose(order), "first", "last", np.array([order.index(0)]))

    def _linear(self, value: str, name: str) -> str:
        weight, bias = self._pair(name)
        return self.op("Add", self.product(value, weight), bias)

    def _norm(self, value: str, name: str) -> str:
        return self.op("LayerNormalization", value, *self._pair(name), epsilon=_EPSILON)

    def _pair(self, name: str) -> tuple[Array, Array]:
        return self.tensor(f"{name}.weight"), self.tensor(f"{name}.bias")
