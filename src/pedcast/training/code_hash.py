"""Which code a model's training depends on, so that editing one model, or a comment, retrains no other."""

import ast
from importlib.util import resolve_name
from pathlib import Path

from pedcast.models import model_source
from pedcast.utils.files import short_hash

SOURCE = Path(__file__).parents[2]


def code_hashes(model: str) -> dict[str, str]:
    """A hash of each module that the model or the training job imports, without its comments, docstrings or layout."""
    hashes: dict[str, str] = {}
    waiting = ["pedcast.training.job", model_source(model)[0]]
    while waiting:
        name = waiting.pop()
        path = SOURCE / f"{name.replace('.', '/')}.py"
        # Packages are passed over: theirs hold only the table of names, which every new model changes.
        if name in hashes or not name.startswith("pedcast.") or not path.is_file():
            continue
        tree = ast.parse(path.read_bytes())
        for node in ast.walk(tree):
            if isinstance(node, ast.Import | ast.ImportFrom):
                package = "." * node.level + (node.module or "") if isinstance(node, ast.ImportFrom) else ""
                if package.startswith("."):
                    package = resolve_name(package, name.rpartition(".")[0])
                waiting += [package, *(f"{package}.{alias.name}".lstrip(".") for alias in node.names)]
            elif isinstance(node, ast.Module | ast.ClassDef | ast.FunctionDef) and ast.get_docstring(node):
                del node.body[0]
        hashes[name] = short_hash(ast.unparse(tree))
    return dict(sorted(hashes.items()))
