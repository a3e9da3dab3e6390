"""Writes an ONNX graph from a checkpoint, in int8.

A graph reads one sequence, so it needs no padding or mask.
"""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

CHECKPOINT = "model.safetensors"

# Seven bits, because processors without VNNI add pairs of products in 16 bits, and would overflow.
MAX_WEIGHT = 63
_INLINE_BYTES = 1024
TINY = np.array(1e-12, np.float32)

Array = NDArray[Any]


class Builder:
    """Reads a checkpoint and writes a graph. A method that adds nodes names their result."""

    def __init__(self, source: Path, graph: Path) -> None:
        import onnx

        self._onnx = onnx
        self._source = source
        self._graph, self._weights = graph, graph.with_suffix(".weights")
        self._inputs: list[onnx.ValueInfoProto] = []
        self._nodes: list[onnx.NodeProto] = []
        self._constants: list[onnx.TensorProto] = []
        self._weights.write_bytes(b"")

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
        scale = np.maximum(np.abs(weight).max(axis=1) / MAX_WEIGHT, TINY)
        small = np.round(weight.T / scale).astype(np.int8)
        peak = self.op("Max", self.op("ReduceMax", self.op("Abs", value), np.array([1])), TINY)
        level = self.op("Div", value, peak)
        product = self.op("DynamicQuantizeMatMul", level, small, scale, domain="com.microsoft")
        return self.op("Mul", product, peak)

    def input(self, name: str, dtype: type, dimensions: int) -> str:
        self._inputs.append(self._describe(name, dtype, [None] * dimensions))
        return name

    def save(self, outputs: Mapping[str, tuple[str, type]]) -> None:
        """`outputs` gives the node and the type for each name."""
        helper = self._onnx.helper
        self._nodes += [helper.make_node("Identity", [outputs[n][0]], [n]) for n in outputs]
        results = [self._describe(name, dtype, None) for name, (_, dtype) in outputs.items()]
        graph = helper.make_graph(self._nodes, "q20", self._inputs, results, self._constants)
        opsets = [helper.make_opsetid("", 20), helper.make_opsetid("com.microsoft", 1)]
        model = helper.make_model(graph, opset_imports=opsets, ir_version=9)
        self._graph.write_bytes(model.SerializeToString())

    def cast(self, value: str, dtype: type) -> str:
        return self.op(
            "Cast", value, to=self._onnx.helper.np_dtype_to_tensor_dtype(np.dtype(dtype))
        )

    def _describe(self, name: str, dtype: type, shape: list[None] | None) -> Any:
        helper = self._onnx.helper
        kind = helper.np_dtype_to_tensor_dtype(np.dtype(dtype))
        return helper.make_tensor_value_info(name, kind, shape)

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
            with self._weights.open("ab") as weights:
                place = {
                    "location": self._weights.name,
                    "offset": weights.tell(),
                    "length": array.nbytes,
                }
                weights.write(array.tobytes())
            for key, value in place.items():
                tensor.external_data.add(key=key, value=str(value))
        self._constants.append(tensor)
        return tensor.name
