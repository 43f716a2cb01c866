import os
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]


@pytest.fixture(scope="session")
def mirror():
    """The local copy of the public data; a test that asks for it is skipped where there is none."""
    folder = Path(os.environ.get("PEDCAST_MIRROR", ROOT / "../shared/data")).resolve()
    if not (folder / "ethucy").is_dir():
        pytest.skip("no local copy of the public data (set PEDCAST_MIRROR)")
    return folder
