"""Runs the fine-tuned model on tokens. Every call blocks, and is safe from any thread."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from app.oracle.embedded.graphs import deberta
from app.oracle.embedded.graphs.builder import Array
from app.oracle.embedded.graphs.deberta import HEAD_WIDTH, HEADS, LAYERS, position_inputs
from app.oracle.embedded.layout import Context
from retrieval.download import GRAPH
from retrieval.runtime import open_graph

LEAST_ATTENTION = 1e-3  # added before the logarithm is taken
# What a context itself attends to.
_NOTHING: dict[str, Array] = {
    "keys": np.zeros((LAYERS, HEADS, 0, HEAD_WIDTH), np.half),
    "values": np.zeros((LAYERS, HEADS, 0, HEAD_WIDTH), np.int8),
    "steps": np.zeros((LAYERS, HEADS, 1, HEAD_WIDTH), np.float32),
}


@dataclass(frozen=True)
class Kept:
    """A context that has been read."""

    context: Context
    layers: dict[str, Array]  # the keys, the values and the values' steps, each for every layer
    places: Array  # what each of the first places after it adds to the attention to each key
    sentences: Array  # a vector for each


@dataclass(frozen=True)
class Outputs:
    logits: Array  # of YES, NO and UNKNOWN to a question; then the same to a guess
    support: Array  # each sentence's chances of bearing out a YES, a NO, and either with others


class Network:
    def __init__(self, folder: Path, adapter: Path) -> None:
        from safetensors import safe_open

        self._main = open_graph(folder / GRAPH)
        self._places_graph = open_graph(folder / deberta.PLACES_GRAPH)
        self._embeddings = folder / deberta.EMBEDDINGS
        with safe_open(adapter, "numpy") as tensors:
            names = [name for name in list(tensors.keys()) if name.startswith("support.")]
            self._support = {name: tensors.get_tensor(name).astype(np.float32) for name in names}

    def keep(self, context: Context, places: int) -> Kept:
        """Reads a context. A question of up to `places` tokens then needs no more work on it."""
        no_places = np.zeros((LAYERS, HEADS, len(context.tokens), 0), np.half)
        wanted = [f"new_{part}{layer}" for part in _NOTHING for layer in range(LAYERS)]
        *results, middle = self._run([*wanted, "middle"], context.tokens, _NOTHING, no_places)
        # Copies, since ONNX Runtime never gives the memory of its results back to the system.
        layers = {
            part: np.stack(results[at * LAYERS :][:LAYERS]) for at, part in enumerate(_NOTHING)
        }
        means = np.array([middle[start:end].mean(axis=0) for start, end in context.spans])
        sentences = self._dense("sentence", means)
        return Kept(context, layers, self._places(layers["keys"], places), sentences)

    def ask(self, kept: Kept, tokens: Sequence[int]) -> Outputs:
        if len(tokens) <= kept.places.shape[2]:
            places = np.ascontiguousarray(kept.places[:, :, : len(tokens)])
        else:
            places = self._places(kept.layers["keys"], len(tokens))
        wanted = ["logits", "first", "middle", "attention"]
        logits, first, middle, attention = self._run(wanted, tokens, kept.layers, places)
        asked = np.concatenate([first[0], middle.mean(axis=0)])
        return Outputs(logits[0], self._support_of(kept, asked, attention))

    def _run(
        self, wanted: list[str], tokens: Sequence[int], layers: dict[str, Array], places: Array
    ) -> list[Array]:
        size = places.shape[-1]
        own = size + np.arange(len(tokens))
        # Mapped anew each time: what stays mapped counts as memory in use.
        embedded = np.load(self._embeddings, mmap_mode="r")[list(tokens)]
        inputs = {
            "embedded": embedded.astype(np.float32),
            "context_size": np.array([size]),
            **position_inputs("all", own, np.arange(size + len(tokens)), by_key=False),
            **position_inputs("own", own, own, by_key=True),
            **_by_layer({**layers, "places": places}),
        }
        return list(self._main.run(wanted, inputs))

    def _places(self, keys: Array, count: int) -> Array:
        size = keys.shape[2]
        pairs = position_inputs("after", size + np.arange(count), np.arange(size), by_key=True)
        return np.stack(self._places_graph.run(None, pairs | _by_layer({"keys": keys})))

    def _support_of(self, kept: Kept, asked: Array, attention: Array) -> Array:
        """Scores each sentence by its vector, the question's, and the attention that it drew."""
        drawn = np.array([attention[:, start:end].sum(axis=1) for start, end in kept.context.spans])
        drawn = np.log(drawn + LEAST_ATTENTION)
        gate, shift = np.split(self._dense("question", asked[None]), 2, axis=1)
        hidden = (
            self._dense("attention", drawn - drawn.mean(axis=0)) + kept.sentences * gate + shift
        )
        return _sigmoid(self._dense("classifier", _gelu(hidden)))

    def _dense(self, name: str, rows: Array) -> Array:
        # Not `@`, which would wake a second pool of threads for so little work.
        product = np.einsum("ri,oi->ro", rows, self._support[f"support.{name}.weight"])
        return np.asarray(product + self._support[f"support.{name}.bias"])


def _by_layer(parts: dict[str, Array]) -> dict[str, Array]:
    return {f"{name}{at}": part[at] for name, part in parts.items() for at in range(LAYERS)}


def _sigmoid(value: Array) -> Array:
    return np.asarray(0.5 + 0.5 * np.tanh(value / 2))


def _gelu(value: Array) -> Array:
    return np.asarray(value * _sigmoid(1.5958 * (value + 0.044715 * value**3)))
