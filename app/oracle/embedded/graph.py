"""Turns a DeBERTa-v3 classifier's weights into an int8 ONNX graph, without PyTorch.

The graph reads one sequence, so it needs no padding or mask. The word embeddings stay outside it,
in a memory-mapped file: they are a third of the weights, and few of their rows are ever read.
"""

import json
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
from numpy.typing import NDArray

GRAPH, WEIGHTS, EMBEDDINGS = "graph.onnx", "graph.weights", "embeddings.npy"
MAX_TOKENS = 256

_POSITION_BUCKETS = 256
_MAX_POSITION = 512
# Seven bits, because processors without VNNI add pairs of products in 16 bits, and would overflow.
_MAX_WEIGHT = 63
_INLINE_BYTES = 1024

Array = NDArray[Any]


def feed(embedded: Array) -> dict[str, Array]:
    """The graph's inputs for a sequence's word embeddings."""
    places = np.arange(len(embedded))
    buckets = _bucket(places[:, None] - places[None, :])
    reach = buckets.max()
    return {
        "embedded": embedded.astype(np.float32),
        "offsets": (buckets + reach)[None],
        "first": np.array([_REACH - reach]),
        "last": np.array([_REACH + reach + 1]),
    }


def _bucket(distance: Array) -> Array:
    """Near distances count exactly, and far ones by their logarithm."""
    near = _POSITION_BUCKETS // 2
    size = np.maximum(np.abs(distance), near)
    far = np.ceil(np.log(size / near) / np.log((_MAX_POSITION - 1) / near) * (near - 1)) + near
    return np.where(size > near, np.sign(distance) * far, distance).astype(np.int64)


_REACH = int(_bucket(np.array(MAX_TOKENS - 1)))


def build(source: Path, target: Path) -> None:
    """Reads config.json and model.safetensors in `source`, and writes three files in `target`."""
    from safetensors import safe_open

    config = json.loads((source / "config.json").read_text("utf-8"))
    with (
        safe_open(source / "model.safetensors", "numpy") as tensors,
        (target / WEIGHTS).open("wb") as weights,
    ):
        np.save(
            target / EMBEDDINGS, tensors.get_tensor("deberta.embeddings.word_embeddings.weight")
        )
        (target / GRAPH).write_bytes(_Builder(config, tensors, weights).model())


class _Builder:
    """Each method adds nodes, and returns the name of their result."""

    def __init__(self, config: dict[str, Any], tensors: Any, weights: BinaryIO) -> None:
        import onnx

        self._onnx = onnx
        self._tensors = tensors
        self._weights = weights
        self._layers: int = config["num_hidden_layers"]
        self._heads: int = config["num_attention_heads"]
        self._width: int = config["hidden_size"]
        self._epsilon: float = config["layer_norm_eps"]
        self._nodes: list[onnx.NodeProto] = []
        self._constants: list[onnx.TensorProto] = []

    def model(self) -> bytes:
        helper, types = self._onnx.helper, self._onnx.TensorProto
        shape = self._op("Shape", "offsets", start=1)
        shape = self._op("Concat", np.array([self._heads]), shape, axis=0)
        offsets = self._op("Expand", "offsets", shape)
        state = self._norm("embedded", "deberta.embeddings.LayerNorm")
        for number in range(self._layers):
            state = self._layer(state, offsets, f"deberta.encoder.layer.{number}")
        pooled = self._op("Gather", state, np.array([0]))
        pooled = self._op("Gelu", self._exact(pooled, "pooler.dense"))
        logits = self._exact(pooled, "classifier")
        inputs = [
            helper.make_tensor_value_info("embedded", types.FLOAT, ["n", self._width]),
            helper.make_tensor_value_info("offsets", types.INT64, [1, "n", "n"]),
            helper.make_tensor_value_info("first", types.INT64, [1]),
            helper.make_tensor_value_info("last", types.INT64, [1]),
        ]
        output = helper.make_tensor_value_info(logits, types.FLOAT, [1, None])
        graph = helper.make_graph(self._nodes, "deberta", inputs, [output], self._constants)
        opsets = [helper.make_opsetid("", 20), helper.make_opsetid("com.microsoft", 1)]
        return bytes(
            helper.make_model(graph, opset_imports=opsets, ir_version=9).SerializeToString()
        )

    def _layer(self, state: str, offsets: str, name: str) -> str:
        attended = self._attention(state, offsets, f"{name}.attention.self")
        attended = self._linear(attended, f"{name}.attention.output.dense")
        state = self._norm(self._op("Add", attended, state), f"{name}.attention.output.LayerNorm")
        inner = self._op("Gelu", self._linear(state, f"{name}.intermediate.dense"))
        outer = self._linear(inner, f"{name}.output.dense")
        return self._norm(self._op("Add", outer, state), f"{name}.output.LayerNorm")

    def _attention(self, state: str, offsets: str, name: str) -> str:
        """Disentangled attention: word to word, word to position, and position to word."""

        def heads(part: str, order: list[int]) -> str:
            projected = self._linear(state, f"{name}.{part}_proj")
            apart = self._op("Reshape", projected, np.array([0, self._heads, -1]))
            return self._op("Transpose", apart, perm=order)

        def positions(part: str, order: list[int]) -> str:
            weight, bias = self._pair(f"{name}.{part}_proj")
            table = (self._positions() @ weight.T + bias).reshape(2 * _REACH + 1, self._heads, -1)
            axis = np.array([order.index(0)])
            return self._op("Slice", table.transpose(order), "first", "last", axis)

        rows, columns = [1, 0, 2], [1, 2, 0]
        query, key = heads("query", rows), heads("key", columns)
        to_position = self._op("MatMul", query, positions("key", columns))
        from_position = self._op("MatMul", positions("query", rows), key)
        scores = self._op(
            "Sum",
            self._op("MatMul", query, key),
            self._op("GatherElements", to_position, offsets, axis=2),
            self._op("GatherElements", from_position, offsets, axis=1),
        )
        scale = np.array((3 * self._width / self._heads) ** -0.5, np.float32)
        shares = self._op("Softmax", self._op("Mul", scores, scale))
        mixed = self._op("Transpose", self._op("MatMul", shares, heads("value", rows)), perm=rows)
        return self._op("Reshape", mixed, np.array([0, -1]))

    def _positions(self) -> Array:
        table = self._tensor("deberta.encoder.rel_embeddings.weight")
        table = table[_POSITION_BUCKETS - _REACH : _POSITION_BUCKETS + _REACH + 1]
        table = table - table.mean(axis=1, keepdims=True)
        table /= np.sqrt(table.var(axis=1, keepdims=True) + self._epsilon)
        weight, bias = self._pair("deberta.encoder.LayerNorm")
        return np.asarray(table * weight + bias)

    def _linear(self, value: str, name: str) -> str:
        """In int8, each token on its own scale: a few have values that would drown the rest."""
        weight, bias = self._pair(name)
        scale = np.abs(weight).max(axis=1) / _MAX_WEIGHT
        small = np.round(weight.T / scale).astype(np.int8)
        peak = self._op("ReduceMax", self._op("Abs", value), np.array([1]))
        level = self._op("Div", value, peak)
        product = self._op("DynamicQuantizeMatMul", level, small, scale, domain="com.microsoft")
        return self._op("Add", self._op("Mul", product, peak), bias)

    def _exact(self, value: str, name: str) -> str:
        return self._op("Gemm", value, *self._pair(name), transB=1)

    def _norm(self, value: str, name: str) -> str:
        return self._op("LayerNormalization", value, *self._pair(name), epsilon=self._epsilon)

    def _pair(self, name: str) -> tuple[Array, Array]:
        return self._tensor(f"{name}.weight"), self._tensor(f"{name}.bias")

    def _tensor(self, name: str) -> Array:
        return np.asarray(self._tensors.get_tensor(name), np.float32)

    def _op(self, kind: str, *inputs: str | Array, **attributes: Any) -> str:
        names = [each if isinstance(each, str) else self._constant(each) for each in inputs]
        result = f"{kind}{len(self._nodes)}"
        self._nodes.append(self._onnx.helper.make_node(kind, names, [result], **attributes))
        return result

    def _constant(self, array: Array) -> str:
        """Large arrays go straight to disk, so that building needs little memory."""
        tensor = self._onnx.TensorProto(
            name=f"constant{len(self._constants)}",
            dims=array.shape,
            data_type=self._onnx.helper.np_dtype_to_tensor_dtype(array.dtype),
        )
        if array.nbytes <= _INLINE_BYTES:
            tensor.raw_data = array.tobytes()
        else:
            tensor.data_location = tensor.EXTERNAL
            place = {"location": WEIGHTS, "offset": self._weights.tell(), "length": array.nbytes}
            for key, value in place.items():
                tensor.external_data.add(key=key, value=str(value))
            self._weights.write(array.tobytes())
        self._constants.append(tensor)
        return tensor.name
