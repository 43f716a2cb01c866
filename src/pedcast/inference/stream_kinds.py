"""A stream's classes as kinds of road user, by the same rules as a file's."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from pedcast.data.ids import id_label
from pedcast.data.io.class_names import Classes, kinds_of_rows, parse_kinds
from pedcast.data.io.source import Source
from pedcast.errors import UserError
from pedcast.inference.stream_checks import FatalStreamError

MAX_CLASSES = 1000  # a key with more values holds something else, and further ones count as having no class


class StreamKinds:
    """Explains all the classes seen so far anew whenever another appears. `given` is the `kinds` option."""

    def __init__(self, given: str | Mapping[Any, str] | None) -> None:
        self.given = parse_kinds(given)
        self.title, self.certain = "the class", True  # as in `Classes`
        self._kinds: dict[str, int] = {}
        self._said: list[str] = []

    def of(self, classes: Sequence[object]) -> tuple[np.ndarray, list[str]]:
        """Each class's index in KINDS, and any new notes. None stands for no class."""
        labels = ["" if value is None else id_label(value)[:100] for value in classes]
        notes = []
        if not self._kinds.keys() >= set(labels) and len(self._kinds) < MAX_CLASSES:
            values = list(dict.fromkeys(["", *self._kinds, *labels]))
            cells, rows = pd.Series(values, dtype=object), np.arange(len(values))
            try:
                found, said = kinds_of_rows(
                    Source("The stream"), Classes(cells, self.title, certain=self.certain), self.given, rows, rows
                )
            except UserError as error:
                raise FatalStreamError(str(error)) from None
            notes = said if said != self._said and len(values) < 10 else []
            self._kinds, self._said = dict(zip(values, found.tolist(), strict=True)), said
        return np.array([self._kinds.get(label, self._kinds[""]) for label in labels], np.int8), notes
