"""Detecting a truncated model file on its way into or out of the store, without importing torch."""

from pathlib import Path

from safetensors import SafetensorError, safe_open

from pedcast.utils.files import damaged


def check_complete(folder: Path, *files: str) -> None:
    for file in files:
        try:
            with safe_open(folder / file, "numpy"):  # opening compares the file's length with its header
                pass
        except (SafetensorError, FileNotFoundError) as error:
            raise damaged(folder / file, error) from error
