import pytest

from pedcast.errors import speaking_to


@pytest.fixture
def as_cli():
    """Messages name options as the command line does."""
    with speaking_to("cli"):
        yield
