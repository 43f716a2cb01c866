"""One recording from several files that share a clock and a ground plane, such as one of people and one of cars."""

from collections.abc import Sequence
from dataclasses import replace

import pandas as pd
from pandas.api.types import union_categoricals

from pedcast.data.table import SCHEMA, Tracks
from pedcast.errors import UserError


def join_tracks(first: Tracks, others: Sequence[Tracks]) -> Tracks:
    """Each file numbers its own ids, so those of the second get the prefix "2:", those of the third "3:", and so on."""
    if not others:
        return first
    ids, notes = [first.table["id"]], list(first.notes)
    for number, other in enumerate(others, 2):
        renamed = other.table["id"].cat.rename_categories(f"{number}:" + other.table["id"].cat.categories)
        if renamed.cat.categories.isin(first.table["id"].cat.categories).any():
            raise UserError(f"{first.name} has ids that start with '{number}:', which {other.name} needs. Rename them.")
        ids.append(renamed)
        notes += [f"ids {number}:* are those of file {number}", *(note for note in other.notes if note not in notes)]
    table = pd.concat([one.table.drop(columns="id") for one in (first, *others)], ignore_index=True)
    table.insert(0, "id", union_categoricals(ids))
    return replace(first, table=SCHEMA.validate(table), notes=tuple(notes), lines=None, line_word="row", boxes=None)
