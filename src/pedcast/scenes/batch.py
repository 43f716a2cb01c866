"""What a model sees: everyone in view in some windows, packed along one axis with no padding and no future."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, fields, replace

import torch
from torch import Tensor

from pedcast.data.walls import Walls
from pedcast.scenes.gaps import fill_gaps

PAIRS_AT_ONCE = 50_000
PER_PERSON = ("history", "seen", "position", "window", "kind")


def ranges(start: Tensor, count: Tensor, total: int | None = None) -> Tensor:
    """The concatenation of arange(start[i], start[i] + count[i]). Given the total, it needs no host sync."""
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

    Args:
        count: (N,) each observer's number of edges, over all steps.
        offset: (E,) the row of the person who is seen, less the observer's row.
        step: (E,) the observed step that the edge belongs to.
        weight: (E,) from 0 to 1.

    Example:
        >>> from torch import repeat_interleave, tensor
        >>> from pedcast import Edges
        >>> edges = Edges(count=tensor([0, 1]), offset=tensor([-1]), step=tensor([7]), weight=tensor([0.5]))
        >>> observer = repeat_interleave(edges.count)
        >>> observer.tolist(), (observer + edges.offset).tolist()
        ([1], [0])
    """

    count: Tensor
    offset: Tensor
    step: Tensor
    weight: Tensor

    def take(self, rows: Tensor, total: int | None = None) -> "Edges":
        kept = ranges((self.count.cumsum(0) - self.count)[rows], self.count[rows], total)
        return Edges(self.count[rows], *(x.index_select(0, kept) for x in (self.offset, self.step, self.weight)))


@dataclass(frozen=True)
class Counts:
    """What a training batch holds, known in advance so that no step has to wait for a GPU to count.

    Args:
        windows: The number of windows.
        edges: The number of edges in the OVD graph.
        targets: The number of people whose future is to be learnt from.

    Example:
        >>> from pedcast import Counts
        >>> Counts(windows=2, edges=0, targets=5).targets
        5
    """

    windows: int
    edges: int
    targets: int


@dataclass(frozen=True)
class Batch:
    """The N people in view in one or more windows, with no future.

    Lengths are in metres along the site's own axes. All but `position` are measured from the person's position at the
    forecast time, so `history[:, -1]` is zero. In a last axis of size two, x comes first; augmentation rotates every
    tensor that has one.

    Args:
        history: (N, observed, 2) positions, oldest first, with unseen steps filled in on straight lines.
        seen: (N, observed) True where the person was seen.
        position: (N, 2) where each is at the forecast time, in float64, which keeps map coordinates exact.
        window: (N,) a label for each window. A window's people are in consecutive rows.
        kind: (N,) each one's index in `pedcast.data.kinds.KINDS`; 0 is a pedestrian.
        edges: The OVD graph, for a model whose `needs` has "edges".
        context: Further inputs with a row for each person, by the model's `needs` and `prepare`. "neighbours" is
            (N, 11, observed, 2): the nearest people's histories, nearest first, and NaN for nobody. "site_memory" is
            (N, 12, horizon + 2, 2): similar earlier tracks from a step before their match, and NaN where unknown.
            Cleaned tracks also give "noise", (N,) metres of position noise, and "unseen", (N,) seconds since each
            person's last sample. Where these two are absent, take them as zero.
            "walls" is (N, 32, 2): the vector to the first wall within 8 m along evenly spaced bearings, and NaN for
            none. It is absent if no recording has walls. Augmentation turns these vectors and keeps their order.
        counts: Sizes that training knows in advance.
        walls: The site's walls, if all the windows share them. A model reads `context`, not this.

    Example:
        >>> import torch
        >>> from pedcast.scenes.batch import observe
        >>> walk = torch.arange(8.0, dtype=torch.float64)[None, :, None] * torch.tensor([0.5, 0.0])
        >>> batch = observe(walk, window=torch.tensor([0]))
        >>> batch.position.tolist(), batch.history[0, -2].tolist()
        ([[3.5, 0.0]], [-0.5, 0.0])
    """

    history: Tensor
    seen: Tensor
    position: Tensor
    window: Tensor
    kind: Tensor
    edges: Edges | None = None
    context: dict[str, Tensor] = field(default_factory=dict)
    counts: Counts | None = None
    walls: Walls | None = None

    def __len__(self) -> int:
        return len(self.history)

    def sizes(self) -> Tensor:
        """The number of people in each window."""
        return self.window.unique_consecutive(return_counts=True)[1]

    def window_index(self) -> Tensor:
        """Each person's window (N,), numbered from 0."""
        return (self.window.diff(prepend=self.window[:1]) != 0).cumsum(0)

    def window_sums(self, values: Tensor) -> Tensor:
        """For each person, the sum of the values (N, ...) over their window."""
        index = self.window_index()
        return torch.zeros_like(values).index_add(0, index, values)[index]

    def adding(self, **context: Tensor) -> "Batch":
        """A copy with further entries (N, ...) in `context`."""
        return replace(self, context=self.context | context)

    def without(self, name: str) -> "Batch":
        """A copy without the entry of `context` that has this `name`."""
        return replace(self, context={key: tensor for key, tensor in self.context.items() if key != name})

    def take(self, rows: Tensor, counts: Counts | None = None) -> "Batch":
        """The batch of some `rows`, which with edges must be whole windows. `counts` are its sizes, if known."""
        edges = self.edges and self.edges.take(rows, counts.edges if counts else None)
        return replace(self._map(lambda tensor: tensor.index_select(0, rows), edges), counts=counts)

    def targets(self, future: Tensor) -> Tensor:
        """The rows of the people whose next step is in `future`."""
        known = ~future[:, 0, 0].isnan()
        return known.nonzero_static(size=self.counts.targets if self.counts else int(known.sum()))[:, 0]

    def by_window(self, work: Callable[..., Tensor], *tensors: Tensor) -> Tensor:
        """Apply `work` to `tensors` (N, ...), stacked as (windows, people, ...). Gives a row for each person.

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
        history, seen, position, window, kind = (change(getattr(self, name)) for name in PER_PERSON)
        return Batch(history, seen, position, window, kind, edges, context, walls=self.walls)

    def tensors(self) -> dict[str, Tensor]:
        """Everything under flat names, for storing and joining."""
        own = {name: value for name, value in vars(self).items() if isinstance(value, Tensor)}
        edges = {f"edges.{name}": value for name, value in vars(self.edges).items()} if self.edges else {}
        return own | edges | self.context

    @staticmethod
    def from_tensors(tensors: dict[str, Tensor]) -> "Batch":
        rest = {"kind": torch.zeros_like(tensors["window"], dtype=torch.int8)} | tensors
        history, seen, position, window, kind = (rest.pop(name) for name in PER_PERSON)
        edges = Edges(*(rest.pop(f"edges.{f.name}") for f in fields(Edges))) if "edges.count" in rest else None
        return Batch(history, seen, position, window, kind, edges, rest)


def join(batches: Sequence[Batch]) -> Batch:
    """One batch of all the windows, labelled 0, 1, 2 and so on."""
    parts = [batch.tensors() for batch in batches]
    # Context that only some have, such as walls, is NaN for the others.
    for name, example in {name: x for batch in batches for name, x in batch.context.items()}.items():
        for part in parts:
            part.setdefault(name, torch.tensor(torch.nan).expand(len(part["window"]), *example.shape[1:]))
    tensors = {name: torch.cat([part[name] for part in parts]) for name in parts[0]}
    window = torch.repeat_interleave(torch.cat([batch.sizes() for batch in batches]))
    return Batch.from_tensors(tensors | {"window": window})


def observe(history: Tensor, window: Tensor, kind: Tensor | None = None) -> Batch:
    """A batch from positions (N, observed, 2) in float64, NaN where unseen. Everyone is seen at least once."""
    seen = ~history.isnan().any(-1)
    filled = fill_gaps(history, seen)
    position = filled[:, -1]
    kind = torch.zeros_like(window, dtype=torch.int8) if kind is None else kind
    return Batch((filled - position[:, None]).float(), seen, position.contiguous(), window, kind)
