"""Where a project keeps its files. Stages run in the project's root, so their paths are relative to it."""

import os
from dataclasses import dataclass
from pathlib import Path


def root() -> Path:
    """The real project's folder, also from a temporary copy that DVC runs an experiment in; outside one, here."""
    if "DVC_ROOT" in os.environ:
        return Path(os.environ["DVC_ROOT"]).resolve()
    here = Path.cwd()
    return next((folder for folder in (here, *here.parents) if (folder / ".dvc/config").is_file()), here)


def checkpoints() -> Path:
    return root() / ".checkpoints"


@dataclass(frozen=True)
class Layout:
    dataset: str
    results: str | None = None  # names the folders from training on, where they are not to be the dataset's own

    def folder(self, kind: str) -> Path:
        """This dataset's folder of raw, own, originals, tracks, graphs, code, models, scores or reports."""
        apart = kind in ("code", "models", "scores", "reports")
        return Path("data", kind, self.results if self.results and apart else self.dataset)

    def recording(self, name: str) -> Path:
        return self.folder("graphs") / f"{name}.safetensors"

    def model(self, model: str, split: str) -> Path:
        return self.folder("models") / model / split

    def scores(self, model: str, split: str) -> Path:
        return self.folder("scores") / model / split
