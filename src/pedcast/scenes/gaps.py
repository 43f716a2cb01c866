"""Filling in the steps of a history at which a person was not seen."""

from bisect import bisect
from functools import cache

import torch
from torch import Tensor

from pedcast.protocol import OBSERVED


def _filling(seen: list[int]) -> list[list[float]]:
    """Weights that put each unseen step on the line through two seen ones: those round it, or the nearest two."""
    rows = []
    for step in range(OBSERVED):
        later = min(max(bisect(seen, step), 1), len(seen) - 1)
        a, b = seen[max(later - 1, 0)], seen[later]
        share = (step - a) / (b - a) if b > a else 0
        rows.append([(1 - share) * (other == a) + share * (other == b) for other in range(OBSERVED)])
    return rows


_BITS = 2 ** torch.arange(OBSERVED)
_FILLINGS = torch.tensor(
    [_filling([step for step in range(OBSERVED) if bits >> step & 1] or [0]) for bits in range(2**OBSERVED)],
    dtype=torch.float64,
)


@cache
def _tables(device: torch.device, dtype: torch.dtype) -> tuple[Tensor, Tensor]:
    """Kept on each device, since copying there would make a training step wait."""
    with torch.inference_mode(False):
        return _BITS.to(device), _FILLINGS.to(device, dtype)


def fill_gaps(history: Tensor, seen: Tensor) -> Tensor:
    """(N, OBSERVED, 2) with the unseen steps filled in, by a table with a matrix for each pattern of seen steps."""
    bits, table = (_BITS, _FILLINGS) if torch.compiler.is_exporting() else _tables(history.device, history.dtype)
    return table.index_select(0, (seen * bits).sum(1)) @ torch.where(seen[..., None], history, 0)
