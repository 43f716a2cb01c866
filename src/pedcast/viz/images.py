"""Reading a picture of the scene."""

from pathlib import Path

import numpy as np
from PIL import Image

from pedcast.errors import UserError


def read_image(path: str | Path) -> np.ndarray:
    """The picture as RGB (height, width, 3)."""
    try:
        with Image.open(path) as opened:
            return np.asarray(opened.convert("RGB"))
    except (OSError, Image.DecompressionBombError) as error:
        raise UserError(f"The image {path} cannot be read: {error}") from error
