"""Which kinds of road user are forecast."""

from collections.abc import Iterable, Sequence

from pedcast.data.kinds import KINDS
from pedcast.errors import UserError, option

Targets = str | Sequence[str]  # "pedestrian,cyclist", or the same as a list


def parse_targets(targets: Targets) -> tuple[int, ...]:
    """The targets as indices into KINDS."""
    given = targets.split(",") if isinstance(targets, str) else targets if isinstance(targets, Iterable) else []
    names = [str(name).strip().lower() for name in given]
    if not names or not set(names) <= set(KINDS):
        raise UserError(f"{option('targets')} takes one or more of {', '.join(KINDS)}, not {targets!r:.60}.")
    return tuple(sorted({KINDS.index(name) for name in names}))


def others_hint(present: Iterable[int], targets: tuple[int, ...]) -> str:
    """A sentence to end a message on how to add the kinds that are present but are no targets, if there are any."""
    everyone = sorted({*map(int, present), *targets})
    hint = f" Give {option('targets', ','.join(KINDS[kind] for kind in everyone))} to include other road users."
    return hint * (len(everyone) > len(targets))
