"""Where a project keeps its files. Stages run in the project's root, so their paths are relative to it."""

import os
from dataclasses import dataclass
from pathlib import Path


def root() -> Path:
    """The project's folder, even from DVC's temporary copy for an experiment. Outside a project, the current one."""
    if "DVC_ROOT" in os.environ:
        return Path(os.environ["DVC_ROOT"]).resolve()
    here = Path.cwd()
    return next((folder for folder in (here, *here.parents) if (folder / ".dvc/config").is_file()), here)


def checkpoints() -> Path:
    return root() / ".checkpoints"


@dataclass(frozen=True)
class Layout:
    """The folders under data/ for one dataset."""

    dataset: str
    results: str | None = None  # if given, it names the folders of code, models, scores and reports

    def folder(self, kind: str) -> Path:
        """This dataset's folder of raw, own, originals, tracks, graphs, code, models, scores or reports."""
        is_result = kind in ("code", "models", "scores", "reports")
        return Path("data", kind, self.results if self.results and is_result else self.dataset)

    def recording(self, name: str) -> Path:
        return self.folder("graphs") / f"{name}.safetensors"

    def model(self, model: str, split: str) -> Path:
        return self.folder("models") / model / split

    def scores(self, model: str, split: str) -> Path:
        return self.folder("scores") / model / split
