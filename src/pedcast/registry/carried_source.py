"""Running a stored pyfunc on the copy of pedcast's source that it carries, whatever pedcast is installed.

The copy is imported under a name of its own, so that it can share a process with the installed pedcast and with other
versions' copies. This file is also the script of each stored pyfunc, so it must import nothing from pedcast.
"""

import builtins
import importlib
import importlib.util
import secrets
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from pathlib import Path
from types import ModuleType, SimpleNamespace
from typing import Any

from mlflow.pyfunc.model import PythonModel

CARRIED = "carried"  # the folder under the pyfunc's code/ that holds the package


class CarriedModel(PythonModel):
    """A pyfunc that hands its work to the class `entry` in the carried `pedcast.registry.pyfunc`."""

    entry = "TrackPredictor"

    def load_context(self, context: Any) -> None:
        source = Path(context.artifacts["model"]).parents[1] / "code" / CARRIED
        package = _RenamedPackage(source / "pedcast")
        self.model = getattr(package.import_module("pedcast.registry.pyfunc"), self.entry)()
        with package.for_outside_code():
            self.model.load_context(context)
        if not importlib.util.find_spec("pedcast"):  # an outside model may also import it later, inside a method
            sys.path.append(str(source))

    def predict(self, context, model_input, params=None):  # type: ignore[no-untyped-def]  # MLflow acts on type hints
        return self.model.predict(context, model_input, params)


class _RenamedPackage:
    """An import finder for a copy of pedcast under a new name. Within the copy, `pedcast` means the copy."""

    def __init__(self, folder: Path) -> None:
        self.folder, self.name, self.plain_import = folder, f"pedcast_{secrets.token_hex(4)}", builtins.__import__
        sys.meta_path.insert(0, self)

    def import_module(self, name: str, package: str | None = None) -> ModuleType:
        return importlib.import_module(self._renamed(name), package)

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> ModuleSpec | None:
        if name == self.name:
            spec = importlib.util.spec_from_file_location(name, self.folder / "__init__.py")
        else:
            spec = PathFinder.find_spec(name, path) if name.startswith(f"{self.name}.") else None
        if spec and spec.origin:
            spec.loader = _Loader(name, spec.origin, vars(builtins) | {"__import__": self._import})
        return spec

    @contextmanager
    def for_outside_code(self) -> Iterator[None]:
        """In this thread, let any module's `import pedcast` give the copy, as a model from outside pedcast needs."""
        threads, before = {threading.get_ident()}, builtins.__import__

        def redirected(name: str, globals: Any = None, locals: Any = None, fromlist: Any = (), level: int = 0) -> Any:
            ours = threading.get_ident() in threads and not level
            return before(self._renamed(name) if ours else name, globals, locals, fromlist, level)

        builtins.__import__ = redirected
        try:
            yield
        finally:
            threads.clear()  # a load in another thread may put `redirected` back
            builtins.__import__ = before

    def _import(self, name: str, globals: Any = None, locals: Any = None, fromlist: Any = (), level: int = 0) -> Any:
        module = self.plain_import(name if level else self._renamed(name), globals, locals, fromlist, level)
        if name == "importlib" and "import_module" in (fromlist or ()):  # models are imported by their names
            return SimpleNamespace(**vars(module) | {"import_module": self.import_module})
        return module

    def _renamed(self, name: str) -> str:
        return self.name + name.removeprefix("pedcast") if name.partition(".")[0] == "pedcast" else name


class _Loader(SourceFileLoader):
    """Runs a module with its own built-in names, which is how its import statements are redirected."""

    def __init__(self, name: str, path: str, own_builtins: dict[str, Any]) -> None:
        super().__init__(name, path)
        self.own_builtins = own_builtins

    def exec_module(self, module: ModuleType) -> None:
        vars(module)["__builtins__"] = self.own_builtins
        super().exec_module(module)
