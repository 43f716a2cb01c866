"""How a model's address, such as models:/NAME@champion, becomes a folder.

The registry sits above the code that loads models, so the package's `__init__` passes its downloader in here.
"""

from collections.abc import Callable
from pathlib import Path

# By the address's prefix. Each takes the address and a scratch folder, and returns the model's folder inside that.
DOWNLOADERS: dict[str, Callable[[str, Path], Path]] = {}
