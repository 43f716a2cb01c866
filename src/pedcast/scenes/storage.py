"""Windows and recordings as safetensors files."""

import hashlib
import json
from collections.abc import Collection
from dataclasses import asdict, replace
from pathlib import Path

import numpy as np
import torch
from safetensors import SafetensorError, safe_open
from safetensors.torch import save
from torch import Tensor

from pedcast.data.resample import Samples
from pedcast.data.walls import Walls
from pedcast.protocol import Protocol
from pedcast.scenes.batch import Batch
from pedcast.scenes.overlap import Signatures
from pedcast.scenes.splits import Recording, Split
from pedcast.scenes.windows import LABELS, Need, Windows, add_wall_rays, drop_context, with_walls
from pedcast.utils.files import atomic, damaged

SAMPLE_COLUMNS = ("person", "time", "xy", "kind")
RECORDING_NOTES = ("validation_from", "site", "every")


def save_tensors(tensors: dict[str, Tensor], path: Path, note: str | None = None) -> None:
    with atomic(path) as scratch:
        scratch.write_bytes(_to_bytes(tensors, note))


def load_tensors(path: Path, skip: tuple[str, ...] = ()) -> tuple[dict[str, Tensor], str]:
    """The tensors whose names start with none of `skip`, and the note that was saved with them."""
    try:
        with safe_open(path, "pt") as file:
            # Copies, so that nothing stays mapped to a file that may be replaced.
            tensors = {name: file.get_tensor(name).clone() for name in file.keys() if not name.startswith(skip)}  # noqa: SIM118
            return tensors, (file.metadata() or {}).get("note", "")
    except (SafetensorError, FileNotFoundError) as error:
        raise damaged(path, error) from error


def data_hash(windows: Windows) -> str:
    """A hash of the windows' tracks, which the graphs and site memory do not change."""
    return hashlib.sha256(_to_bytes(_flatten(drop_context(windows)))).hexdigest()[:16]


def save_validation(split: Split, path: Path) -> None:
    """A split's validation windows without their graphs, and the samples that they were cut from."""
    tensors = _flatten(drop_context(split.validation))
    for index, samples in enumerate(split.validation_samples):
        tensors |= {f"samples.{index}.{name}": torch.tensor(getattr(samples, name)) for name in SAMPLE_COLUMNS}
    save_tensors(tensors, path, _note(split.validation, recordings=len(split.validation_samples)))


def load_validation(path: Path) -> tuple[Windows, list[Samples]]:
    tensors, note = load_tensors(path)
    samples = [
        _pop_samples(tensors, f"samples.{index}") for index in range(json.loads(note or "{}").get("recordings", 0))
    ]
    windows = _unflatten(tensors, note)
    return windows, samples or _positions(windows)


def _pop_samples(tensors: dict[str, Tensor], prefix: str) -> Samples:
    person, time, xy, kind = (tensors.pop(f"{prefix}.{name}").numpy() for name in SAMPLE_COLUMNS)
    return Samples(person, time, xy, kind)


def _positions(windows: Windows) -> list[Samples]:
    """Each recording's positions at its windows' times. Format 1 kept no other trace of its validation samples."""
    columns = [column.numpy() for column in (windows.person, windows.time, windows.batch.position)]
    recording = windows.recording.numpy()
    return [Samples.sorted(*(column[recording == one] for column in columns)) for one in np.unique(recording)]


def save_signatures(signatures: Signatures, path: Path) -> None:
    save_tensors({name: torch.tensor(array) for name, array in vars(signatures).items()}, path)


def load_signatures(path: Path) -> Signatures:
    arrays = {name: tensor.numpy() for name, tensor in load_tensors(path)[0].items()}
    return Signatures(sample_hashes=arrays["train"]) if "train" in arrays else Signatures(**arrays)  # format 1, or 2


def save_recording(recording: Recording, path: Path) -> None:
    samples = {f"samples.{name}": torch.tensor(getattr(recording.samples, name)) for name in SAMPLE_COLUMNS}
    noted = {name: getattr(recording, name) for name in RECORDING_NOTES}
    save_tensors(_flatten(recording.windows) | samples, path, _note(recording.windows, **noted))


def load_recording(path: Path, needs: Collection[Need]) -> Recording:
    """A stored recording, with only those of its graphs that are needed."""
    tensors, note = load_tensors(path, skip=tuple({"edges", "site_memory"} - set(needs)))
    samples = _pop_samples(tensors, "samples")
    windows = _unflatten(tensors, note)
    samples = replace(samples, walls=windows.walls[0] if windows.walls else None)
    # Rays to walls are cast and not stored: they are quick to make, and larger than all the rest.
    windows = with_walls(windows, samples.walls)
    noted = {name: value for name, value in json.loads(note).items() if name in RECORDING_NOTES}
    return Recording(replace(windows, batch=add_wall_rays(windows.batch, needs)), samples, **noted)


def _to_bytes(tensors: dict[str, Tensor], note: str | None = None) -> bytes:
    return save({name: x.cpu().contiguous() for name, x in tensors.items()}, None if note is None else {"note": note})


def _note(windows: Windows, **more: object) -> str:
    """The JSON that is stored beside a file's tensors."""
    return json.dumps({"protocol": asdict(windows.protocol), "targets": windows.targets} | more)


def _flatten(windows: Windows) -> dict[str, Tensor]:
    tensors = windows.batch.tensors() | {name: getattr(windows, name) for name in LABELS}
    for index, walls in enumerate(windows.walls):
        arrays = {f"walls.{index}": walls.segments, f"exits.{index}": walls.open_from} if walls else {}
        tensors |= {name: torch.tensor(array) for name, array in arrays.items() if array is not None}
    # Pedestrians alone are stored with no kinds, so that their data's hash is the same in every release.
    return {name: tensor for name, tensor in tensors.items() if name != "kind" or tensor.any()}


def _unflatten(tensors: dict[str, Tensor], note: str) -> Windows:
    future, time, person, recording = (tensors.pop(name) for name in LABELS)
    noted = json.loads(note or "{}")  # format 1 has no note
    protocol, targets = Protocol(**noted.get("protocol", {})), tuple(noted.get("targets", Windows.targets))
    arrays = {name: tensors.pop(name).numpy() for name in list(tensors) if name.startswith(("walls.", "exits."))}
    numbers = [int(name.removeprefix("walls.")) for name in arrays if name.startswith("walls.")]
    stored = {index: Walls(arrays[f"walls.{index}"], arrays.get(f"exits.{index}")) for index in numbers}
    walls = tuple(map(stored.get, range(int(recording.numpy().max(initial=0)) + 1))) if stored else ()
    return Windows(Batch.from_tensors(tensors), future, time, person, recording, protocol, targets, walls)
