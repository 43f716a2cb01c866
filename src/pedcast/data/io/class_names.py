"""A file's own classes (names or numbers) as kinds of road user."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import pandas as pd

from pedcast.data.ids import id_label, id_order, parse_ids
from pedcast.data.io.column_names import spellings, words
from pedcast.data.io.numbers import EMPTY
from pedcast.data.io.source import Source
from pedcast.data.kinds import KINDS, PEDESTRIAN
from pedcast.data.limits import MAX_LINE
from pedcast.errors import UserError, option

REST = "*"  # in the `kinds` option, every class that it does not name
# Where a name has words of several kinds ("person on bike", "vehicle.bicycle"), the first kind here wins.
NAMES = spellings(
    robot="robot agv amr",
    cyclist="cyclist bicyclist biker bike bicycle ebike cycle rider tricycle",
    vehicle="vehicle veh car auto truck lorry bus van taxi tram train trailer cart forklift motor motorbike "
    "motorcycle motorcyclist moped",
    pedestrian="pedestrian ped person people human walker adult child man woman worker head runner jogger wheelchair",
    other="other misc skater skateboard scooter stroller animal dog cat horse bird",
)
PLAIN_NAMES = {"person", "pedestrian", "people", "human", "cyclist", "bicycle", "motorcycle", "car", "bus", "truck"}
# A file whose only class has one of these numbers holds people: COCO's number for them, MOT's, and "no class".
PERSON_NUMBERS = ({"0"}, {"1"}, set[str]())


@dataclass(frozen=True, eq=False)
class Classes:
    """A file's class column."""

    cells: pd.Series
    title: str  # as messages name it
    convention: dict[str, str] = field(default_factory=dict)  # the kinds that the format fixes
    first_label: int | None = None  # the number of the first line of labels.txt, where the format fixes it
    certain: bool = True  # False under a name such as "type", which may hold anything


def parse_kinds(given: str | Mapping[object, str] | None) -> dict[str, str]:
    """The `kinds` option as {class in lower case: kind}. One kind alone stands for every row."""
    usage = (
        f"Give {option('kinds', '0=pedestrian,2=vehicle')}, or one kind for all, as in {option('kinds', 'vehicle')}."
    )
    if given is None:
        return {}
    if isinstance(given, str):
        pairs = [(value or REST, kind) for value, _, kind in (item.rpartition("=") for item in given.split(","))]
    elif isinstance(given, Mapping):
        pairs = [(str(value), str(kind)) for value, kind in given.items()]
    else:
        raise UserError(f"{option('kinds')} cannot be {given!r:.60}. {usage}")
    kinds = {id_label(value).lower(): kind.strip().lower() for value, kind in pairs}
    if unknown := [kind for kind in kinds.values() if kind not in KINDS]:
        raise UserError(f"{option('kinds')}: {unknown[0]!r:.40} is not one of {', '.join(KINDS)}. {usage}")
    if len(kinds) < len(pairs):
        raise UserError(f"{option('kinds')} gives one class two kinds. {usage}")
    return kinds


def kind_of_name(name: str) -> str | None:
    """The kind that a class name such as "Biker" or "human.pedestrian.adult" stands for; None if it is not known."""
    if "pedestrian" in name.lower().split("/"):  # "pedestrian/bicycle" is one class for both
        return "pedestrian"
    found = {form for word in words(name) for form in (word, word.removesuffix("s"))}
    return next((kind for word, kind in NAMES.items() if word in found), None) if found & NAMES.keys() else None


def labels_file(source: Source) -> Path | None:
    """The list of class names, one on each line, that CVAT and others write beside the tracks."""
    path = source.path and source.path.with_name("labels.txt")
    return path if path and path != source.path and path.is_file() else None


def kinds_of_rows(
    source: Source, classes: Classes | None, given: dict[str, str], rows: np.ndarray, person: np.ndarray
) -> tuple[np.ndarray, list[str]]:
    """The index in KINDS for the given `rows` of the file, whose ids have the codes `person`; and notes.

    The rows are sorted by id and then time. One with no class takes that of its id's row before.
    """
    default = KINDS.index(given.get(REST, KINDS[PEDESTRIAN]))
    if classes is None and given.keys() - {REST}:
        cure = f"Name it with {option('columns', 'kind=NAME')}, or give one kind for the whole file."
        raise source.error(f"{option('kinds')} names classes, but no column of classes was found. {cure}")
    if classes is None or given.keys() == {REST}:
        return np.full(len(rows), default, np.int8), []
    cells = parse_ids(classes.cells)[rows]
    used = cells.categories[np.bincount(cells.codes + 1, minlength=len(cells.categories) + 1)[1:] > 0]
    values = [value for value in used if value.lower() in given or value.lower() not in (*EMPTY, "-1")]
    meaning, notes = _kinds_of_classes(source, classes, values, given)
    codes = [KINDS.index(meaning[value]) if value in meaning else -1 for value in cells.categories]
    kind = np.array([*codes, -1], np.int8)[cells.codes]
    kind = kind[np.maximum.accumulate(np.arange(len(kind)) * ((kind >= 0) | (np.diff(person, prepend=-1) != 0)))]
    changes = (np.diff(kind) != 0) & (kind[:-1] >= 0) & (np.diff(person) == 0)
    if mixed := len(np.unique(person[1:][changes])):
        notes.append(f"ids whose class changes take the commonest kind of their latest rows ({mixed:,} of them)")
    return np.where(kind < 0, default, kind).astype(np.int8), notes


def _kinds_of_classes(
    source: Source, classes: Classes, values: list[str], given: dict[str, str]
) -> tuple[dict[str, str], list[str]]:
    """The kind of each value, from the option, the format, labels.txt or its name. What is left is asked about."""
    names = {value: value for value in values} | _label_names(source, classes, values)
    meaning = {}
    for value in values:
        stated = given.get(value.lower()) or given.get(names[value].lower()) or given.get(REST)
        if kind := stated or classes.convention.get(value) or kind_of_name(names[value]):
            meaning[value] = kind
    unknown = [value for value in values if value not in meaning]
    shown = ", ".join(names[value][:20] for value in unknown[:8]) + ", ..." * (len(unknown) > 8)
    all_words = not any(names[value].lstrip("-").replace(".", "", 1).isdigit() for value in unknown)
    if unknown and all_words and classes.certain and "pedestrian" in meaning.values():
        meaning |= dict.fromkeys(unknown, "other")  # the people are named, so a handbag or a bench is not one
    elif unknown and not meaning and (set(unknown) in PERSON_NUMBERS or (all_words and not classes.certain)):
        return {}, [f"{classes.title} holds {shown}, all read as pedestrians"]
    elif unknown:
        first, *rest = sorted(unknown, key=id_order)
        example = ",".join([f"{first:.20}=pedestrian", *(f"{value:.20}=vehicle" for value in rest[:1])])
        raise source.error(
            f"{classes.title} holds classes that nothing explains ({shown}). Say which of {', '.join(KINDS)} each "
            f"is, as in {option('kinds', example)}; if all are people, give {option('kinds', 'pedestrian')}."
        )
    pairs = [f"{names[value]:.20}={meaning[value]}" for value in values]
    listed = ", ".join(pairs[:12]) + ", ..." * (len(pairs) > 12)
    return meaning, [f"kinds from {classes.title}: {listed}"] * bool(set(meaning.values()) - {"pedestrian"})


def _label_names(source: Source, classes: Classes, values: list[str]) -> dict[str, str]:
    """The name in labels.txt of each class number, if it is clear whether they count from 0 or from 1."""
    numbers = [int(value) for value in values if value.isascii() and value.isdigit() and len(value) < 9]
    if not numbers or not (path := labels_file(source)):
        return {}
    with path.open(encoding="utf-8-sig", errors="replace") as file:
        names = [name.strip() for name in file.read(MAX_LINE).strip().splitlines()]
    first = 0 if min(numbers) == 0 else 1 if max(numbers) == len(names) else classes.first_label
    return {} if first is None else {str(number): name for number, name in enumerate(names, first) if name}
