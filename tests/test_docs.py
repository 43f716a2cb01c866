"""The docs' links lead somewhere, and the files and Python names that they mention exist."""

import re
from pathlib import Path

import pytest

import pedcast

ROOT = Path(__file__).parents[1]
PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md"), *ROOT.glob("src/pedcast/shipped/*.md")])
CODE_BLOCK = re.compile(r"^```.*?^```", re.DOTALL | re.MULTILINE)


def prose(page):
    return CODE_BLOCK.sub("", page.read_text(encoding="utf-8"))


def anchors(page):
    """As GitHub makes them from the headings."""
    headings = re.findall(r"^#+ (.*)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_a_file_and_a_heading(page):
    broken = []
    for link in re.findall(r"\]\((?!https?:)([^)\s]+)\)", prose(page)):
        path, _, anchor = link.partition("#")
        target = page.parent / path if path else page
        if target.name == "api.md":  # it is generated, with a heading for each exported name
            found = not anchor or anchor in map(str.lower, pedcast.__all__)
        else:
            found = target.exists() and (not anchor or anchor in anchors(target))
        if not found:
            broken.append(link)
    assert not broken


@pytest.mark.parametrize("page", [page for page in PAGES if page.name != "CHANGELOG.md"], ids=lambda page: page.name)
def test_the_source_files_and_imports_that_a_page_names_exist(page):
    text = page.read_text(encoding="utf-8")
    paths = re.findall(r"[` ]((?:src|tests|examples|docs|pipelines)/[\w/.-]*\.(?:py|md))\b", text)
    assert not [path for path in paths if not (ROOT / path).exists()]
    for statement in re.findall(r"^from pedcast\S* import [\w, ]+$", text, re.MULTILINE):
        exec(statement, {})
