"""Writes an ONNX graph from a checkpoint, in int8.

A graph reads one sequence, so it needs no padding or mask. The word embeddings stay outside it,
in a memory-mapped file: they are large, and few of their rows are ever read.
"""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from retrieval.download import GRAPH

CHECKPOINT = "model.safetensors"
WEIGHTS, EMBEDDINGS = "graph.weights", "embeddings.npy"

# Seven bits, because processors without VNNI add pairs of products in 16 bits, and would overflow.
MAX_WEIGHT = 63
_INLINE_BYTES = 1024
_TINY = np.array(1e-12, np.float32)

Array = NDArray[Any]


class Builder:
    """Reads a checkpoint and writes a graph. A method that adds nodes names their result."""

    def __init__(self, source: Path, target: Path) -> None:
        import onnx

        self._onnx = onnx
        self._source = source
        self._target = target
        self._nodes: list[onnx.NodeProto] = []
        self._constants: list[onnx.TensorProto] = []
        (target / WEIGHTS).write_bytes(b"")

    def tensor(self, name: str, dtype: type = np.float32) -> Array:
        from safetensors import safe_open

        # Opened anew each time: what stays mapped counts as memory in use.
        with safe_open(self._source / CHECKPOINT, "numpy") as tensors:
            return np.asarray(tensors.get_tensor(name), dtype)

    def op(self, kind: str, *inputs: str | Array, **attributes: Any) -> str:
        names = [each if isinstance(each, str) else self._constant(each) for each in inputs]
        result = f"{kind}{len(self._nodes)}"
        self._nodes.append(self._onnx.helper.make_node(kind, names, [result], **attributes))
        return result

    def product(self, value: str, weight: Array) -> str:
        """`value @ weight.T` in int8, each token on its own scale: a few would drown the rest."""
        scale = np.maximum(np.abs(weight).max(axis=1) / MAX_WEIGHT, _TINY)
        small = np.round(weight.T / scale).astype(np.int8)
        peak = self.op("Max", self.op("ReduceMax", self.op("Abs", value), np.array([1])), _TINY)
        level = self.op("Div", value, peak)
        product = self.op("DynamicQuantizeMatMul", level, small, scale, domain="com.microsoft")
        return self.op("Mul", product, peak)

    def save(
        self, embeddings: str, indexes: Mapping[str, Sequence[Any]], results: Sequence[str]
    ) -> None:
        """The graph's inputs are "embedded", and the integer `indexes`, given with their shapes."""
        helper, types = self._onnx.helper, self._onnx.TensorProto
        table = self.tensor(embeddings, np.float16)
        np.save(self._target / EMBEDDINGS, table)
        describe = helper.make_tensor_value_info
        inputs = [describe("embedded", types.FLOAT, ["n", table.shape[1]])]
        inputs += [describe(name, types.INT64, shape) for name, shape in indexes.items()]
        outputs = [describe(result, types.FLOAT, [None, None]) for result in results]
        graph = helper.make_graph(self._nodes, "q20", inputs, outputs, self._constants)
        opsets = [helper.make_opsetid("", 20), helper.make_opsetid("com.microsoft", 1)]
        model = helper.make_model(graph, opset_imports=opsets, ir_version=9)
        (self._target / GRAPH).write_bytes(model.SerializeToString())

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
            with (self._target / WEIGHTS).open("ab") as weights:
                place = {"location": WEIGHTS, "offset": weights.tell(), "length": array.nbytes}
                weights.write(array.tobytes())
            for key, value in place.items():
                tensor.external_data.add(key=key, value=str(value))
        self._constants.append(tensor)
        return tensor.name
