"""Random changes to a training batch that leave it a plausible scene. Graph weights are left as they are."""

from dataclasses import replace

import torch
from torch import Tensor

from pedcast.data.kinds import CYCLIST, PEDESTRIAN, VEHICLE
from pedcast.scenes.batch import Batch
from pedcast.scenes.gaps import fill_gaps
from pedcast.training.settings import Augmentation


def augment(batch: Batch, future: Tensor, settings: Augmentation) -> tuple[Batch, Tensor]:
    if settings.rotate or settings.mirror or settings.scale:
        batch, future = _transform(batch, future, settings)
    if settings.jitter or settings.hide_share:
        batch, future = _degrade(batch, future, settings)
    if settings.forget_share and "site_memory" in batch.context:
        batch = _omit(batch, "site_memory", settings.forget_share)
    if (settings.alone_share or settings.strangers_share) and "neighbours" in batch.context:
        batch = batch.adding(neighbours=_alter_neighbours(batch, settings))
    for name in ("walls", "noise"):
        if settings.omit_share and name in batch.context:
            batch = _omit(batch, name, settings.omit_share)
    if settings.rider_share:
        batch, future = _enlarge_into_riders(batch, future, settings.rider_share)
    if settings.parked_share and "traffic" in batch.context:
        batch = _park_vehicles(batch, settings.parked_share)
    return batch, future


def _omit(batch: Batch, name: str, share: float) -> Batch:
    """The batch with one entry of its context made NaN for a share of the people."""
    omitted, values = torch.where(_uniform(batch) < share, torch.nan, 0), batch.context[name]
    return batch.adding(**{name: values + _per_row(omitted, values.dim())})


def _enlarge_into_riders(batch: Batch, future: Tensor, share: float) -> tuple[Batch, Tensor]:
    """Make the last people of a batch up to four times larger and faster, and call them cyclists or vehicles."""
    first = len(batch) - int(len(batch) * share)
    size, coin = _uniform(batch, 2)[first:].unbind(1)
    walking = batch.kind[first:] == PEDESTRIAN
    factor = torch.where(walking, 4**size, 1)
    kind = torch.where(walking, torch.where(coin < 0.5, CYCLIST, VEHICLE), batch.kind[first:]).to(batch.kind.dtype)

    def enlarged(x: Tensor) -> Tensor:
        return torch.cat([x[:first], x[first:] * _per_row(factor, x.dim())]) if _holds_vectors(x) else x

    context = {name: enlarged(tensor) for name, tensor in batch.context.items()}
    kinds = torch.cat([batch.kind[:first], kind])
    return replace(batch, history=enlarged(batch.history), kind=kinds, context=context), enlarged(future)


def _park_vehicles(batch: Batch, share: float) -> Batch:
    """Give some of those with no traffic a vehicle that stands, or creeps, 4 to 20 m away."""
    traffic, kind = batch.context["traffic"].clone(), batch.context["traffic_kind"].clone()
    chance, distance, bearing, jitter = _uniform(batch, 4).unbind(1)
    parked = (chance < share) & kind[:, 0].isnan()
    place = torch.view_as_real(torch.polar(4 * 5**distance, 2 * torch.pi * bearing))[:, None]
    track = place + torch.randn_like(traffic[:, 0]) * _per_row(0.3 * jitter**2, 3)
    traffic[:, 0] = torch.where(_per_row(parked, 3), track, traffic[:, 0])
    kind[:, 0] = torch.where(parked, VEHICLE, kind[:, 0])
    return batch.adding(traffic=traffic, traffic_kind=kind)


def _uniform(batch: Batch, *shape: int) -> Tensor:
    return torch.rand(len(batch), *shape, device=batch.history.device)


def _holds_vectors(x: Tensor) -> bool:
    return x.dim() > 1 and x.shape[-1] == 2


def _per_row(values: Tensor, dims: int) -> Tensor:
    return values.view(-1, *[1] * (dims - 1))


def _multiply(vectors: Tensor, factor: Tensor, add: Tensor | None = None) -> Tensor:
    """Vectors (N, ..., 2) as complex numbers, which is much quicker than arithmetic along an axis of size two."""
    z = torch.view_as_complex(vectors.contiguous())
    result = z * _per_row(factor, z.dim()).to(z.dtype)
    return torch.view_as_real(result if add is None else result + z.conj() * _per_row(add, z.dim()).to(z.dtype))


def _transform(batch: Batch, future: Tensor, settings: Augmentation) -> tuple[Batch, Tensor]:
    """Turn, mirror and scale each window as a whole."""
    opens = batch.window != batch.window.roll(1)
    first = torch.where(opens, torch.arange(len(batch), device=opens.device), 0).cummax(0).values
    turn, size, flip = (_uniform(batch, 3) * 2 - 1)[first].unbind(1)
    factor = torch.polar((size * settings.scale).exp(), turn * torch.pi * settings.rotate)
    mirrored = (flip > 0) & settings.mirror

    def change(x: Tensor) -> Tensor:
        return _multiply(x, factor * ~mirrored, factor * mirrored) if _holds_vectors(x) else x

    context = {name: change(tensor) for name, tensor in batch.context.items()}
    batch = replace(batch, history=change(batch.history), position=change(batch.position), context=context)
    return batch, change(future)


def _degrade(batch: Batch, future: Tensor, settings: Augmentation) -> tuple[Batch, Tensor]:
    """Add a tracker's faults to the past: jitter, late starts and missed steps."""
    # Most trackers are far better than the worst, so small noise is the more likely.
    sigma = settings.jitter * _uniform(batch).square() * (_uniform(batch) < settings.jitter_share)
    observed = batch.seen.shape[1]
    chance, steps = _uniform(batch, 1) / max(settings.hide_share, 1e-9), torch.arange(observed, device=sigma.device)
    late = (chance < 0.5) & (steps < _uniform(batch, 1) * (observed - 1))
    missed = (chance >= 0.5) & (chance < 1) & (_uniform(batch, observed) < 0.3)
    seen = batch.seen & ~late & ~missed
    seen = torch.where(seen.any(1, keepdim=True), seen, batch.seen)
    history = fill_gaps(batch.history + torch.randn_like(batch.history) * _per_row(sigma, 3), seen)

    # Everything is measured from the person's last position, which has now moved.
    shift = history[:, -1].contiguous()
    context = dict(batch.context)
    for name in ("neighbours", "site_memory", "traffic"):
        if name in context:
            moved = torch.view_as_complex(context[name]) - _per_row(torch.view_as_complex(shift), 3)
            context[name] = torch.view_as_real(moved).addcmul(torch.randn_like(context[name]), _per_row(sigma, 4))
    batch = replace(
        batch, history=history - shift[:, None], seen=seen, position=batch.position + shift, context=context
    )
    return batch, future - shift[:, None]


def _alter_neighbours(batch: Batch, settings: Augmentation) -> Tensor:
    """Neighbours who go undetected, or who have nothing to do with the person, as cyclists on the next path do not."""
    others, count = batch.context["neighbours"], int(len(batch) * settings.strangers_share)
    size, turn = _uniform(batch, 2)[:count].unbind(1)
    strangers = _multiply(others[len(others) - count :], torch.polar(1 + 2 * size**2, 2 * torch.pi * turn))
    others = torch.cat([strangers, others[count:]])
    chance = _uniform(batch, 1) / max(settings.alone_share, 1e-9)
    gone = (chance < 1) & (_uniform(batch, others.shape[1]) > 2 * chance - 0.5)
    rows, nearest_first = torch.arange(len(batch), device=gone.device)[:, None], gone.byte().argsort(dim=1, stable=True)
    return (others + torch.where(gone, torch.nan, 0)[..., None, None])[rows, nearest_first]
