"""DeBERTa-v3-large with its adapter, as two graphs.

The main graph reads some tokens, which also attend to the keys and values of a context that it
read before. To read a context itself, it is given an empty one. The other graph works out the one
term of that attention which depends only on the context and on a token's place after it.
"""

from pathlib import Path

import numpy as np

from app.oracle.embedded.graphs.builder import TINY, Array, Builder
from retrieval.download import GRAPH

PLACES_GRAPH = "places.onnx"
EMBEDDINGS = "embeddings.npy"  # outside the graph, and mapped: few of its rows are ever read

LAYERS, WIDTH, HEADS, HEAD_WIDTH = 24, 1024, 16, 64
SENTENCE_LAYER = 18  # whose states stand for the sentences, in citing
SCALE = (3 * HEAD_WIDTH) ** -0.5
EPSILON = 1e-7
# The matrices of a layer, as the adapter names them, and their parts in the checkpoint.
MATRICES = {
    "attend": [f"attention.self.{part}_proj" for part in ("query", "key", "value")],
    "mix": ["attention.output.dense"],
    "widen": ["intermediate.dense"],
    "narrow": ["output.dense"],
}

_POSITION_BUCKETS, _MAX_POSITION = 256, 512


def position_rows(asking: Array, asked: Array) -> Array:
    """For each pair of places, its row in the position tables.

    Near distances count exactly, and far ones by their logarithm.
    """
    distance, near = asking[:, None] - asked, _POSITION_BUCKETS // 2
    size = np.maximum(np.abs(distance), near)
    far = np.ceil(np.log(size / near) / np.log((_MAX_POSITION - 1) / near) * (near - 1)) + near
    buckets = np.where(size > near, np.sign(distance) * far, distance).astype(np.int64)
    return np.asarray(np.clip(buckets + _POSITION_BUCKETS, 0, 2 * _POSITION_BUCKETS - 1))


def position_inputs(name: str, asking: Array, asked: Array, *, by_key: bool) -> dict[str, Array]:
    """The stretch of the position tables that these places need, and which row each pair uses."""
    rows = position_rows(asking, asked)
    offsets = (rows.T if by_key else rows) - rows.min()
    return {
        f"{name}.offsets": np.repeat(offsets.astype(np.int32)[None], HEADS, axis=0),
        f"{name}.first": np.array([rows.min()]),
        f"{name}.last": np.array([rows.max() + 1]),
    }


def build(source: Path, target: Path, adapter: Path) -> None:
    from safetensors.numpy import load_file

    changes = {name: value.astype(np.float32) for name, value in load_file(adapter).items()}
    main = _MainGraph(source, target / GRAPH, changes)
    main.write()
    np.save(target / EMBEDDINGS, main.tensor("deberta.embeddings.word_embeddings.weight", np.half))
    _PlacesGraph(source, target / PLACES_GRAPH).write()


class _Graph(Builder):
    def position_inputs(self, name: str) -> None:
        self.input(f"{name}.offsets", np.int32, 3)
        self.input(f"{name}.first", np.int64, 1)
        self.input(f"{name}.last", np.int64, 1)

    def kept(self, name: str, dtype: type = np.half) -> str:
        return self.cast(self.input(name, dtype, 3), np.float32)

    def from_position(self, layer: int, key: str, pairs: str) -> str:
        """How much each place attends to each key."""
        by_key = self._by_position(key, self._positions(layer, "query") * SCALE, pairs)
        return self.op("Transpose", by_key, perm=[0, 2, 1])

    def to_position(self, layer: int, query: str, pairs: str) -> str:
        """How much each query attends to each place."""
        return self._by_position(query, self._positions(layer, "key"), pairs)

    def _by_position(self, vectors: str, table: Array, pairs: str) -> str:
        stretch = f"{pairs}.first", f"{pairs}.last", np.array([2])
        products = self.op("MatMul", vectors, self.op("Slice", table.transpose(1, 2, 0), *stretch))
        return self.op("GatherElements", products, f"{pairs}.offsets", axis=2)

    def pair(self, name: str) -> tuple[Array, Array]:
        return self.tensor(f"{name}.weight"), self.tensor(f"{name}.bias")

    def _positions(self, layer: int, part: str) -> Array:
        """The projected position table, which the adapter leaves alone."""
        table = self.tensor("deberta.encoder.rel_embeddings.weight")
        table = table - table.mean(axis=1, keepdims=True)
        table /= np.sqrt(table.var(axis=1, keepdims=True) + EPSILON)
        gain, shift = self.pair("deberta.encoder.LayerNorm")
        weight, bias = self.pair(f"deberta.encoder.layer.{layer}.attention.self.{part}_proj")
        return np.asarray((table * gain + shift) @ weight.T + bias).reshape(-1, HEADS, HEAD_WIDTH)


class _PlacesGraph(_Graph):
    def write(self) -> None:
        self.position_inputs("after")
        scores = (self.from_position(n, self.kept(f"keys{n}"), "after") for n in range(LAYERS))
        self.save({f"places{n}": (self.cast(s, np.half), np.half) for n, s in enumerate(scores)})


class _MainGraph(_Graph):
    def __init__(self, source: Path, graph: Path, adapter: dict[str, Array]) -> None:
        super().__init__(source, graph)
        self._adapter = adapter
        self._outputs: dict[str, tuple[str, type]] = {}
        self._attention: list[str] = []

    def write(self) -> None:
        self.position_inputs("all")
        self.position_inputs("own")
        self.input("context_size", np.int64, 1)
        embedded = self.input("embedded", np.float32, 2)
        states = [self._norm(embedded, "deberta.embeddings.LayerNorm")]
        for layer in range(LAYERS):
            states.append(self._layer(states[-1], layer))
        first = self.op("Gather", states[-1], np.array([0]))
        pooled = self.op("Gelu", self.op("Gemm", first, *self.pair("pooler.dense"), transB=1))
        classifier = self._adapter["classifier.weight"], self._adapter["classifier.bias"]
        results = {
            "logits": self.op("Gemm", pooled, *classifier, transB=1),
            "first": first,
            "middle": states[SENTENCE_LAYER],
            "attention": self.op("Concat", *self._attention, axis=0),
        }
        self.save({name: (node, np.float32) for name, node in results.items()} | self._outputs)

    def _layer(self, state: str, layer: int) -> str:
        name = f"deberta.encoder.layer.{layer}"
        attended = self._linear(self._attend(state, layer), layer, "mix")
        state = self._norm(self.op("Add", attended, state), f"{name}.attention.output.LayerNorm")
        outer = self._linear(self.op("Gelu", self._linear(state, layer, "widen")), layer, "narrow")
        return self._norm(self.op("Add", outer, state), f"{name}.output.LayerNorm")

    def _attend(self, state: str, layer: int) -> str:
        """Disentangled attention: word to word, position to word, and word to position."""
        shape = np.array([0, 3, HEADS, HEAD_WIDTH])
        parts = self.op("Reshape", self._linear(state, layer, "attend"), shape)
        query, key, value = (
            self.op("Transpose", self.op("Gather", parts, np.array(at), axis=1), perm=[1, 0, 2])
            for at in range(3)
        )
        self._give_to_keep(layer, key, value)
        query = self.op("Mul", query, np.array(SCALE, np.float32))

        to_context = self._scores(query, self.kept(f"keys{layer}"))
        to_context = self.op("Add", to_context, self.kept(f"places{layer}"))
        to_own = self.op("Add", self._scores(query, key), self.from_position(layer, key, "own"))
        scores = self.op("Concat", to_context, to_own, axis=2)
        shares = self.op("Softmax", self.op("Add", scores, self.to_position(layer, query, "all")))

        start, end, axis = np.array([0]), np.array([2**31]), np.array([2])
        of_context = self.op("Slice", shares, start, "context_size", axis)
        of_own = self.op("Slice", shares, "context_size", end, axis)
        self._attention.append(self.op("ReduceMean", shares, np.array([1]), keepdims=0))
        in_steps = self.op("MatMul", of_context, self.kept(f"values{layer}", np.int8))
        from_context = self.op("Mul", in_steps, self.input(f"steps{layer}", np.float32, 3))
        mixed = self.op("Add", from_context, self.op("MatMul", of_own, value))
        return self.op("Reshape", self.op("Transpose", mixed, perm=[1, 0, 2]), np.array([0, -1]))

    def _scores(self, query: str, key: str) -> str:
        return self.op("MatMul", query, self.op("Transpose", key, perm=[0, 2, 1]))

    def _give_to_keep(self, layer: int, key: str, value: str) -> None:
        """To save memory, the keys in 16 bits, and the values in 8 with each column's own step."""
        peak = self.op("ReduceMax", self.op("Abs", value), np.array([1]))
        step = self.op("Div", self.op("Max", peak, TINY), np.array(127, np.float32))
        in_steps = self.op("Round", self.op("Div", value, step))
        self._outputs[f"new_keys{layer}"] = self.cast(key, np.half), np.half
        self._outputs[f"new_values{layer}"] = self.cast(in_steps, np.int8), np.int8
        self._outputs[f"new_steps{layer}"] = step, np.float32

    def _linear(self, value: str, layer: int, matrix: str) -> str:
        pairs = [self.pair(f"deberta.encoder.layer.{layer}.{part}") for part in MATRICES[matrix]]
        weight, bias = map(np.concatenate, zip(*pairs, strict=True))
        if (up := self._adapter.get(f"{layer}.{matrix}.up")) is not None:
            weight = weight + up @ self._adapter[f"{layer}.{matrix}.down"]
        return self.op("Add", self.product(value, weight), bias)

    def _norm(self, value: str, name: str) -> str:
        return self.op("LayerNormalization", value, *self.pair(name), epsilon=EPSILON)
