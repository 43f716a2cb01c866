"""The settings of the promotion gate. They are apart from the gate so that reading them imports no torch."""

from dataclasses import dataclass

MIN_PEOPLE = 20


@dataclass(frozen=True)
class GateRules:
    metric: str = "min_ade"  # the error in which a candidate must gain
    min_people: int = MIN_PEOPLE  # in its validation data
    trusted_classes: frozenset[str] = frozenset()  # the outside models, as "module:Class", whose stored code may run
