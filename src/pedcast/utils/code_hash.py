"""Which code a result depends on, so that editing one model, or a comment, reruns nothing else."""

import ast
import sys
from importlib.util import find_spec, resolve_name
from pathlib import Path

from pedcast.utils.files import short_hash

SOURCE = Path(__file__).parents[2]
# These hold only tables of names, which every new model or export changes.
NAME_TABLES = ("pedcast", "pedcast.models")
# This imports the settings of every stage, so following it would make each stage depend on all the others.
NOT_FOLLOWED = ("pedcast.pipeline.params",)


def code_hashes(*modules: str) -> dict[str, str]:
    """A hash of these modules and of each that they import, without comments, docstrings or layout."""
    return {name: short_hash(code) for name, (_, code) in sorted(_follow_imports(modules).items())}


def source_files(*modules: str) -> dict[str, Path]:
    """The files of these modules and of each that they import."""
    return {name: path for name, (path, _) in sorted(_follow_imports(modules).items())}


def _follow_imports(modules: tuple[str, ...]) -> dict[str, tuple[Path, str]]:
    """Each module's file and bare code. Nothing is run, and libraries are not followed."""
    # An import graph such as grimp's covers only packages that are named in advance, and would miss a user's helper.py.
    packages = {"pedcast", *(name.partition(".")[0] for name in modules)}
    found: dict[str, tuple[Path, str]] = {}
    waiting, visited = list(modules), {"", *NAME_TABLES}
    while waiting:
        if (name := waiting.pop()) in visited:
            continue
        visited.add(name)
        if (path := _file_of(name, packages)) is None:
            continue
        parent = name.rpartition(".")[0]
        tree = ast.parse(path.read_bytes(), path)
        for node in ast.walk(tree):
            if isinstance(node, ast.Import | ast.ImportFrom) and name not in NOT_FOLLOWED:
                package = "." * node.level + (node.module or "") if isinstance(node, ast.ImportFrom) else ""
                if package.startswith("."):
                    package = resolve_name(package, name if path.stem == "__init__" else parent)
                waiting += [package, *(f"{package}.{alias.name}".lstrip(".") for alias in node.names)]
            elif isinstance(node, ast.Module | ast.ClassDef | ast.FunctionDef) and ast.get_docstring(node):
                del node.body[0]
        waiting.append(parent)
        found[name] = path, ast.unparse(tree)
    return found


def _file_of(module: str, packages: set[str]) -> Path | None:
    """The source file of a module that is in one of `packages`, or is the user's own; None for a library's."""
    top, *rest = module.split(".")
    if top in sys.stdlib_module_names or top == "__main__":
        return None
    if top == "pedcast":
        places = [SOURCE / top]
    elif (spec := find_spec(top)) is None:
        return None
    else:
        places = [Path(place) for place in spec.submodule_search_locations or [(spec.origin or "").removesuffix(".py")]]
    for place in places:
        if top in packages or not {"site-packages", "dist-packages"} & set(place.parts):
            stem = place.joinpath(*rest)
            for path in (stem / "__init__.py", stem.with_name(f"{stem.name}.py")):
                if path.is_file():
                    return path
    return None
