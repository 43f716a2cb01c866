"""What `pedcast` exports is documented, and its examples run."""

import doctest
import inspect
import re
import runpy
import shutil
from pathlib import Path

import pytest

import pedcast
from pedcast.tracks.sample import write_sample

API = runpy.run_path(str(Path(__file__).parents[1] / "docs/make_api.py"))
OBJECTS = API["public_objects"]()


@pytest.fixture(scope="module")
def walk(tmp_path_factory):
    write_sample(path := tmp_path_factory.mktemp("api") / "walk.csv", seconds=30)
    return path


@pytest.mark.parametrize("name", OBJECTS)
def test_it_has_an_example_and_every_example_runs(name, workdir, walk):
    shutil.copy(walk, workdir)
    runner, report = doctest.DocTestRunner(optionflags=doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE), []
    for test in doctest.DocTestFinder().find(OBJECTS[name], name):
        runner.run(test, out=report.append)
    assert runner.tries and not runner.failures, "".join(report) or "it has no example"


def with_methods(name):
    one = OBJECTS[name]
    return {name: one} | (
        {key: value for key, value in API["members"](one).items() if callable(value)} if inspect.isclass(one) else {}
    )


@pytest.mark.parametrize("name", OBJECTS)
def test_its_docstring_names_each_parameter(name):
    missing = [
        f"{label}: {parameter.name}"
        for label, one in with_methods(name).items()
        for parameter in API["parameters"](one)
        if not re.search(rf"\b{parameter.name}\b", inspect.getdoc(one)) and not parameter.name.startswith("_")
    ]
    assert not missing


def test_the_types_in_public_signatures_are_exported():
    signatures = [one for name in OBJECTS for one in with_methods(name).values() if API["parameters"](one)]
    used = {
        word for one in signatures for word in re.findall(r"pedcast[\w.]*\.([A-Z]\w+)", str(inspect.signature(one)))
    }
    assert used <= set(pedcast.__all__)


def test_the_reference_is_current():
    assert API["PAGE"].read_text(encoding="utf-8") == API["page"](), "Run python docs/make_api.py"
