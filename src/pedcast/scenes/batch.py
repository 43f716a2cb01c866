"""What a model sees: everyone in view in some windows, packed along one axis with no padding and no future."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, fields, replace

import torch
from torch import Tensor

from pedcast.scenes.gaps import fill_gaps

PAIRS_AT_ONCE = 50_000


def ranges(start: Tensor, count: Tensor, total: int | None = None) -> Tensor:
    """The concatenation of arange(start[i], start[i] + count[i]). Giving the total spares a GPU from being asked."""
    shift = (start - (count.cumsum(0) - count)).repeat_interleave(count, output_size=total)
    return shift + torch.arange(len(shift), device=shift.device)


def shifted(paths: Tensor, offset: Tensor) -> Tensor:
    """Paths (..., T, 2) plus offsets (..., 2), added in whole rows: broadcasting over an axis of size two is slow."""
    spread = torch.cat(paths.shape[-2] * [torch.eye(2, dtype=offset.dtype, device=offset.device)], dim=1)
    return (paths.flatten(-2) + offset @ spread).unflatten(-1, (-1, 2))


@dataclass(frozen=True)
class Edges:
    """A sparse directed graph at each observed step, sorted by observer.

    The other person is an offset from the observer's row, so whole windows can be cut out and joined as they are.
    """

    count: Tensor  # (N,) edges of each observer, over all steps
    offset: Tensor  # (E,)
    step: Tensor  # (E,)
    weight: Tensor  # (E,)

    def take(self, rows: Tensor, total: int | None = None) -> "Edges":
        kept = ranges((self.count.cumsum(0) - self.count)[rows], self.count[rows], total)
        return Edges(self.count[rows], *(x.index_select(0, kept) for x in (self.offset, self.step, self.weight)))


@dataclass(frozen=True)
class Counts:
    """What a training batch holds, known in advance so that no step has to wait for a GPU to count."""

    windows: int
    edges: int
    targets: int  # people whose future is to be learnt from


@dataclass(frozen=True)
class Batch:
    """Lengths are in metres and, but for `position`, measured from the person's position at the forecast time.

    `context` holds what only some models need, a row for each person:
        others    (N, NEIGHBOURS + 1, OBSERVED, 2) the nearest people's histories, nearest first; NaN for nobody
        recalled  (N, RECALLED, HORIZON + 2, 2) similar earlier walks, from a step before the match; NaN if unknown
    and whatever a model adds in `prepare`. A last axis of size two marks vectors, which augmentation turns.
    """

    history: Tensor  # (N, OBSERVED, 2), with unseen steps filled in
    seen: Tensor  # (N, OBSERVED)
    position: Tensor  # (N, 2) float64, which keeps map coordinates exact
    window: Tensor  # (N,) a label; each window's people lie together
    edges: Edges | None = None
    context: dict[str, Tensor] = field(default_factory=dict)
    counts: Counts | None = None

    def __len__(self) -> int:
        return len(self.history)

    def sizes(self) -> Tensor:
        """The number of people in each window."""
        return self.window.unique_consecutive(return_counts=True)[1]

    def window_sums(self, values: Tensor) -> Tensor:
        """For each person, the sum of the values (N, ...) over their window."""
        index = (self.window.diff(prepend=self.window[:1]) != 0).cumsum(0)
        return torch.zeros_like(values).index_add(0, index, values)[index]

    def adding(self, **context: Tensor) -> "Batch":
        return replace(self, context=self.context | context)

    def without(self, name: str) -> "Batch":
        return replace(self, context={key: tensor for key, tensor in self.context.items() if key != name})

    def take(self, rows: Tensor, counts: Counts | None = None) -> "Batch":
        """Some people's rows. With edges, these must be whole windows."""
        edges = self.edges and self.edges.take(rows, counts.edges if counts else None)
        return replace(self._map(lambda tensor: tensor.index_select(0, rows), edges), counts=counts)

    def targets(self, future: Tensor) -> Tensor:
        """The rows of the people whose next step is in `future`."""
        known = ~future[:, 0, 0].isnan()
        return known.nonzero_static(size=self.counts.targets if self.counts else int(known.sum()))[:, 0]

    def by_window(self, work: Callable[..., Tensor], *tensors: Tensor) -> Tensor:
        """Apply `work` to stacks (windows, people, ...) of equally large windows, and give a row for each person.

        This is for what joins all pairs in a window: there is no padding, and no stack has many more pairs than one.
        """
        sizes = self.sizes().cpu()
        start = sizes.cumsum(0) - sizes
        stacks = [
            rows
            for size in sizes.unique().tolist()
            for rows in (start[sizes == size, None] + torch.arange(size)).split(max(PAIRS_AT_ONCE // size**2, 1))
        ]
        order = torch.cat([rows.flatten() for rows in stacks]).to(self.window.device)
        parts = zip(*(x[order].split([rows.numel() for rows in stacks]) for x in tensors), strict=True)
        done = [work(*(x.unflatten(0, rows.shape) for x in part)) for rows, part in zip(stacks, parts, strict=True)]
        return torch.cat([x.flatten(0, 1) for x in done])[order.argsort()]

    def to(self, device: torch.device) -> "Batch":
        edges = self.edges and Edges(*(tensor.to(device) for tensor in vars(self.edges).values()))
        return self._map(lambda tensor: tensor.to(device), edges)

    def _map(self, change: Callable[[Tensor], Tensor], edges: Edges | None) -> "Batch":
        context = {name: change(tensor) for name, tensor in self.context.items()}
        return Batch(
            change(self.history), change(self.seen), change(self.position), change(self.window), edges, context
        )

    def tensors(self) -> dict[str, Tensor]:
        """Everything under flat names, for storing and joining."""
        own = {name: value for name, value in vars(self).items() if isinstance(value, Tensor)}
        edges = {f"edges.{name}": value for name, value in vars(self.edges).items()} if self.edges else {}
        return own | edges | self.context

    @staticmethod
    def from_tensors(tensors: dict[str, Tensor]) -> "Batch":
        rest = dict(tensors)
        history, seen, position, window = (rest.pop(name) for name in ("history", "seen", "position", "window"))
        edges = Edges(*(rest.pop(f"edges.{f.name}") for f in fields(Edges))) if "edges.count" in rest else None
        return Batch(history, seen, position, window, edges, rest)


def join(batches: Sequence[Batch]) -> Batch:
    """One batch of all the windows, labelled 0, 1, 2 and so on."""
    parts = [batch.tensors() for batch in batches]
    tensors = {name: torch.cat([part[name] for part in parts]) for name in parts[0]}
    window = torch.repeat_interleave(torch.cat([batch.sizes() for batch in batches]))
    return Batch.from_tensors(tensors | {"window": window})


def observe(history: Tensor, window: Tensor) -> Batch:
    """A batch from positions (N, OBSERVED, 2) in float64, NaN where unseen. Everyone is seen at least once."""
    seen = ~history.isnan().any(-1)
    filled = fill_gaps(history, seen)
    position = filled[:, -1]
    return Batch((filled - position[:, None]).float(), seen, position.contiguous(), window)
