"""Puts a context and many questions or guesses into one sequence, so that it is read only once.

The items lie in rows of equal length. Each sees the context and itself, and its positions start
where the context ends, so its outputs are those that it would get alone.
"""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor

from app.oracle.embedded.graphs.deberta import position_rows
from app.oracle.embedded.layout import Context

SHORTEST_ROW = 64


class Pack:
    def __init__(self, context: Context, items: Sequence[list[int]]) -> None:
        size, width = len(context.tokens), max(SHORTEST_ROW, *map(len, items))
        starts, rows = _first_fit(items, width)
        tokens, places = torch.zeros((2, rows * width), dtype=torch.long)
        owners = torch.full((rows * width,), -1)
        self.means = torch.zeros(len(items), rows * width)
        for number, (start, item) in enumerate(zip(starts, items, strict=True)):
            span = slice(start, start + len(item))
            tokens[span], places[span] = torch.tensor(item), torch.arange(len(item))
            owners[span], self.means[number, span] = number, 1 / len(item)
        owners = owners.view(rows, width)
        self.tokens = torch.cat([torch.tensor(context.tokens), tokens])
        self.starts = torch.tensor(starts) + size
        self.places = places
        self.mask = torch.where(owners[:, :, None] == owners[:, None], 0, -1e4).bfloat16()
        self.sentences = torch.zeros(len(context.spans), size)
        for number, (start, end) in enumerate(context.spans):
            self.sentences[number, start:end] = 1
        self.within_context = _offsets(np.arange(size), np.arange(size))
        self.to_context = _offsets(size + np.arange(width), np.arange(size))
        self.within_row = _offsets(np.arange(width), np.arange(width))


def _first_fit(items: Sequence[list[int]], width: int) -> tuple[list[int], int]:
    """Where each item starts, and how many rows they take."""
    starts, filled = [0] * len(items), [0]
    for number in sorted(range(len(items)), key=lambda at: -len(items[at])):
        length = len(items[number])
        row = next((at for at, used in enumerate(filled) if used + length <= width), len(filled))
        if row == len(filled):
            filled.append(0)
        starts[number] = row * width + filled[row]
        filled[row] += length
    return starts, len(filled)


def _offsets(asking: np.ndarray, asked: np.ndarray) -> tuple[slice, Tensor]:
    """The rows of the position tables that are needed, and which of those each pair uses."""
    rows = position_rows(asking, asked)
    return slice(rows.min(), rows.max() + 1), torch.tensor(rows - rows.min())
