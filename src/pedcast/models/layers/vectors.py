"""Arithmetic on vectors that lie along a first axis of size two, which is quicker than a last one."""

from torch import Tensor


def dot(a: Tensor, b: Tensor) -> Tensor:
    x, y = (a * b).unbind()
    return x + y


def length(vectors: Tensor, softening: float = 1e-10) -> Tensor:
    """The lengths of vectors (2, ...). `softening` is added to their squares, so that zero has a gradient."""
    return (dot(vectors, vectors) + softening).sqrt()
