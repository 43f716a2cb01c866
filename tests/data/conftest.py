import pytest

from pedcast.data.io.read import read_tracks
from pedcast.errors import speaking_to


@pytest.fixture
def as_cli():
    """Messages name options as the command line does."""
    with speaking_to("cli"):
        yield


@pytest.fixture
def read(tmp_path):
    """Reads text or bytes as a file."""

    def read(text, **options):
        path = tmp_path / "tracks.csv"
        path.write_bytes(text if isinstance(text, bytes) else text.encode())
        return read_tracks(path, **options)

    return read
