"""Writes api.md, the API reference, from the docstrings of what `pedcast` exports: python docs/make_api.py"""

import inspect
import re
import textwrap
from pathlib import Path
from typing import Any

import pedcast

PAGE = Path(__file__).with_name("api.md")
INTRODUCTION = """# API reference

Every name here is imported from `pedcast`. This page is made from the docstrings by `python docs/make_api.py`, and the
tests run each example in a folder that holds `walk.csv`, from `pedcast sample walk.csv --seconds 30`."""
# Methods that serve the package's own modules, and may change in any release.
INTERNAL = {
    "ArrivalLog": "start watched_at is_due learn",
    "Arrivals": "counts_from latest",
    "Batch": "tensors",
    "Forecast": "of futures futures_in_parts corrected few_path_numbers",
    "Forecaster": "with_memory check_site calibration_name own_calibration",
    "Model": "calibrate scale_standing check_crowd",
    "Region": "from_shape",
    "Samples": "join last_fifth",
    "Signatures": "repeated_in",
    "SiteMemory": "extend forget arrays from_arrays recordings for_new_clock recall",
    "TrackForecasts": "of of_targets",
}


def public_objects() -> dict[str, Any]:
    """The exported functions and classes. Aliases of types have no docstring of their own."""
    found = {name: getattr(pedcast, name) for name in sorted(pedcast.__all__, key=str.lower)}
    return {name: one for name, one in found.items() if inspect.isfunction(one) or inspect.isclass(one)}


def members(kind: type) -> dict[str, Any]:
    """A class's own public methods and properties that have a docstring."""
    internal = INTERNAL.get(kind.__name__, "").split()
    found = {name: getattr(kind, name, None) for name in vars(kind) if name[0] != "_" and name not in internal}
    return {
        name: one
        for name, one in found.items()
        if (inspect.isroutine(one) or inspect.isdatadescriptor(one) or hasattr(one, "attrname")) and one.__doc__
    }


def parameters(one: Any) -> list[inspect.Parameter]:
    try:
        return [p for name, p in inspect.signature(one).parameters.items() if name != "self"]
    except ValueError:  # an exception class has no signature
        return []


def call(name: str, one: Any) -> str:
    """How it is called, without the annotations: the docstring gives each parameter's type in words."""
    if not callable(one):
        return name
    plain = inspect.Signature([p.replace(annotation=p.empty) for p in parameters(one)])
    return name + re.sub(r"=<[^>]*>", "=...", str(plain))


def as_markdown(docstring: str) -> str:
    text, *sections = re.split(r"^(Args|Attributes|Returns|Raises|Example):\n", docstring, flags=re.MULTILINE)
    parts = [text.strip()]
    for title, body in zip(sections[::2], map(textwrap.dedent, sections[1::2]), strict=True):
        if title == "Example":
            parts.append(f"```pycon\n{body.strip()}\n```")
        elif title in ("Args", "Attributes"):
            items = re.sub(r"^([\w*, ]+):", r"- `\1`:", re.sub(r"\n +", " ", body.strip()), flags=re.MULTILINE)
            parts.append("Attributes:\n\n" * (title == "Attributes") + items)
        else:
            parts.append(f"{title}: {' '.join(body.split())}")
    return "\n\n".join(parts)


def page() -> str:
    objects = public_objects()
    parts = [INTRODUCTION, ", ".join(f"[`{name}`](#{name.lower()})" for name in objects)]
    for name, one in objects.items():
        parts += [f"## {name}", f"`{call(name, one)}`", as_markdown(inspect.getdoc(one) or "")]
        for member, value in members(one).items() if inspect.isclass(one) else ():
            parts += [f"### `{call(f'{name}.{member}', value)}`", as_markdown(inspect.getdoc(value) or "")]
    return "\n\n".join(parts) + "\n"


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8", newline="\n")
