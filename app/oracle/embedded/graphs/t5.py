"""Flan-T5-large, cut to the first word of its reply: a prompt in, logits of yes and no out."""

from pathlib import Path

import numpy as np

from app.oracle.embedded.graphs.builder import Array, Builder

MAX_TOKENS = 288

_LAYERS, _HEADS, _WIDTH = 24, 16, 1024
_POSITION_BUCKETS, _MAX_DISTANCE = 32, 128
_EPSILON = 1e-6
_START = 0
_YES_AND_NO = [4273, 2163, 150, 465]  # the ids of "yes", "Yes", "no" and "No"


def indexes(length: int) -> dict[str, Array]:
    """The position bucket of each pair of tokens."""
    places = np.arange(length)
    distance = places - places[:, None]
    side, near = _POSITION_BUCKETS // 2, _POSITION_BUCKETS // 4
    size = np.abs(distance)
    far = np.log(np.maximum(size, near) / near) / np.log(_MAX_DISTANCE / near) * near + near
    bucket = np.where(size < near, size, np.minimum(far.astype(np.int64), side - 1))
    return {"buckets": bucket + side * (distance > 0)}


def build(source: Path, target: Path) -> None:
    graph = _T5(source, target, _HEADS)
    graph.save("shared.weight", {"buckets": ("n", "n")}, graph.decode(graph.encode()))


class _T5(Builder):
    def encode(self) -> str:
        table = self._weight("encoder.block.0.layer.0.SelfAttention.relative_attention_bias")
        bias = self.op("Transpose", self.op("Gather", table, "buckets"), perm=[2, 0, 1])
        state = "embedded"
        for number in range(_LAYERS):
            name = f"encoder.block.{number}.layer"
            normed = self._norm(state, f"{name}.0.layer_norm")
            query, key, value = (self._linear(normed, f"{name}.0.SelfAttention.{p}") for p in "qkv")
            key = self.split_heads(key, transposed=True)
            scores = self.op("Add", self.op("MatMul", self.split_heads(query), key), bias)
            attended = self._linear(self.attend(scores, value), f"{name}.0.SelfAttention.o")
            state = self._feed_forward(self.op("Add", state, attended), f"{name}.1")
        return self._norm(state, "encoder.final_layer_norm")

    def decode(self, prompt: str) -> str:
        state = self.op("Identity", self._weight("shared")[[_START]])
        for number in range(_LAYERS):
            name = f"decoder.block.{number}.layer"
            # A lone token attends only to itself, so its query and key don't matter.
            own = self._norm(state, f"{name}.0.layer_norm")
            for part in "vo":
                own = self._linear(own, f"{name}.0.SelfAttention.{part}")
            state = self.op("Add", state, own)
            normed = self._norm(state, f"{name}.1.layer_norm")
            read = self._cross_attention(normed, prompt, f"{name}.1.EncDecAttention")
            state = self._feed_forward(self.op("Add", state, read), f"{name}.2")
        state = self._norm(state, "decoder.final_layer_norm")
        return self.op("MatMul", state, self._weight("lm_head")[_YES_AND_NO].T)

    def _cross_attention(self, state: str, prompt: str, name: str) -> str:
        """Reordered so that keys and values are projected once a head, not once a token."""
        heads = np.eye(_HEADS, dtype=np.float32).repeat(_WIDTH // _HEADS, axis=1)
        queries = self.op("Mul", self._linear(state, f"{name}.q"), heads)
        wanted = self.product(queries, self._weight(f"{name}.k").T)
        shares = self.op("Softmax", self.op("Gemm", wanted, prompt, transB=1))
        values = self._linear(self.op("MatMul", shares, prompt), f"{name}.v")
        joined = self.op("ReduceSum", self.op("Mul", values, heads), np.array([0]))
        return self._linear(joined, f"{name}.o")

    def _feed_forward(self, state: str, name: str) -> str:
        normed = self._norm(state, f"{name}.layer_norm")
        gate, value = (self._linear(normed, f"{name}.DenseReluDense.wi_{side}") for side in "01")
        inner = self.op("Mul", self.op("Gelu", gate, approximate="tanh"), value)
        return self.op("Add", state, self._linear(inner, f"{name}.DenseReluDense.wo"))

    def _linear(self, value: str, name: str) -> str:
        return self.product(value, self._weight(name))

    def _norm(self, value: str, name: str) -> str:
        return self.op("SimplifiedLayerNormalization", value, self._weight(name), epsilon=_EPSILON)

    def _weight(self, name: str) -> Array:
        return self.tensor(f"{name}.weight")
