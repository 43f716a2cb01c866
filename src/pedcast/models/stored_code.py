"""A model from outside pedcast is stored with its source, so that its weights never run through other code."""

import sys
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import invalidate_caches
from pathlib import Path
from typing import Any

from pedcast.errors import UserError, option
from pedcast.models import model_class, search_project_folder
from pedcast.models.base import Model
from pedcast.models.folder import CODE
from pedcast.models.trust import code_is_trusted
from pedcast.utils.code_hash import code_hashes, source_files
from pedcast.utils.files import atomic, damaged, short_hash


def own_code_hash(address: str) -> str:
    """One hash of the user's modules that the class at "module:Class" now rests on."""
    search_project_folder()
    return short_hash(_outside_pedcast(code_hashes(address.partition(":")[0])))


def save_code(address: str, folder: Path) -> None:
    """Write those modules into the model's folder. Entries are undated, so the same code gives the same file."""
    entries: dict[str, bytes] = {}
    for module, path in _outside_pedcast(source_files(address.partition(":")[0])).items():
        parts = module.split(".")
        entries |= {"/".join(parts[:depth]) + "/": b"" for depth in range(1, len(parts))}
        entries["/".join(parts) + ("/__init__.py" if path.stem == "__init__" else ".py")] = path.read_bytes()
    with atomic(folder / CODE) as scratch, zipfile.ZipFile(scratch, "w") as archive:
        for name, content in entries.items():
            archive.writestr(zipfile.ZipInfo(name), content)


def stored_class(folder: Path, config: dict[str, Any]) -> type[Model]:
    """The class that the model in `folder` was trained with."""
    if "class" not in config:
        if ":" in config["model"]:
            raise UserError(f"{folder} names no model of pedcast's, and holds no code of its own.")
        return model_class(config["model"])
    if not code_is_trusted.get():
        raise UserError(
            f"{config['model']} is the class {config['class']} from outside pedcast, and loading it runs the code in "
            f"its {CODE}. If you trust whoever made it, allow that with {option('trust_code')}."
        )
    with _importing_from(folder / CODE):
        return model_class(config["class"])


@contextmanager
def _importing_from(archive: Path) -> Iterator[None]:
    """Import the archive's modules afresh. Afterwards their names mean what they did, so versions can coexist."""
    try:
        with zipfile.ZipFile(archive) as opened:
            packages = {name.partition("/")[0].removesuffix(".py") for name in opened.namelist()}
    except (OSError, zipfile.BadZipFile) as error:
        raise damaged(archive, error) from error

    def take_modules() -> dict[str, Any]:
        return {name: sys.modules.pop(name) for name in list(sys.modules) if name.partition(".")[0] in packages}

    before, entry = take_modules(), str(archive.resolve())
    sys.path.insert(0, entry)
    invalidate_caches()  # an earlier archive at this path may have had other contents
    try:
        yield
    finally:
        sys.path.remove(entry)
        take_modules()
        sys.modules.update(before)


def _outside_pedcast(by_module: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in by_module.items() if name.partition(".")[0] != "pedcast"}
