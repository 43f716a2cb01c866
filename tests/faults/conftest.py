import shutil
import tarfile

import pytest
from faults.forks import succeed
from faults.projects import COMMANDS, RELEASED, new_project


@pytest.fixture(scope="session")
def unbroken(tmp_path_factory, empty_database):
    """A project that has been through every stage with no fault, and each stage's steps."""
    folder = new_project(tmp_path_factory.mktemp("unbroken") / "project", empty_database)
    return folder, {command: succeed(folder, command).steps for command in COMMANDS}


@pytest.fixture
def project(unbroken, tmp_path):
    """A copy of that project, which is thereby also a moved one, at an awkward path."""
    return shutil.copytree(unbroken[0], tmp_path / "mon café 100%", symlinks=True)


@pytest.fixture
def registry(tmp_path):
    """A store whose plaza-all has four versions. The champion is 2, after 4 and 1; 4 is the best."""
    with tarfile.open(RELEASED[0]) as archive:
        archive.extractall(tmp_path / "mon café", filter="data")
    return tmp_path / "mon café"
