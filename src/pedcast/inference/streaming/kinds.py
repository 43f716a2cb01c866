"""A stream's classes as kinds of road user, by the same rules as a file's."""

from collections import OrderedDict
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from pedcast.data.ids import id_label
from pedcast.data.io.class_names import Classes, kinds_of_rows, parse_kinds
from pedcast.data.io.numbers import EMPTY
from pedcast.data.io.source import Source
from pedcast.data.limits import MAX_PEOPLE
from pedcast.errors import UserError
from pedcast.inference.streaming.checks import FatalStreamError

MAX_CLASSES = 1000  # a key with more values holds something else, and further ones count as having no class


class StreamKinds:
    """Explains all the classes seen so far anew whenever another appears. `given` is the `kinds` option."""

    def __init__(self, given: str | Mapping[Any, str] | None) -> None:
        self.given = parse_kinds(given)
        self.title, self.certain = "the class", True  # as in `Classes`
        self._kinds: dict[str, int] = {}
        self._said: list[str] = []
        self._latest: OrderedDict[str, str] = OrderedDict()  # the class of the ids that were seen last

    def of(self, ids: Sequence[str], classes: Sequence[object]) -> tuple[np.ndarray, list[str]]:
        """Each detection's index in KINDS, and any new notes. One with no class takes its id's last."""
        labels = ["" if value is None else id_label(value)[:100] for value in classes]
        if self._latest or any(labels):
            labels = [self._or_latest(person, label) for person, label in zip(ids, labels, strict=True)]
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

    def _or_latest(self, person: str, label: str) -> str:
        latest = self._latest.pop(person, "")
        if label.lower() in (*EMPTY, "-1") and label.lower() not in self.given:
            label = latest
        self._latest[person] = label
        if len(self._latest) > MAX_PEOPLE:
            self._latest.popitem(last=False)
        return label
