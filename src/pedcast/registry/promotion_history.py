"""The record of a registered model's promotions and rollbacks, which is kept in the model's tags.

Anyone can edit or delete a tag in the MLflow UI, so nothing here relies on the tags being complete or well formed.
"""

import getpass
import json
import re
import time
from datetime import UTC, datetime
from typing import Any

from mlflow.entities.model_registry import RegisteredModel

from pedcast.errors import UserError
from pedcast.registry.store import Store

CHAMPION = "champion"
EVENT = "pedcast.event."  # followed by the event's number
CLAIM = "pedcast.claim"  # the latest change of champion that was begun, with its number
CLAIM_WAIT = 1.0  # seconds in which a later claim on a shared store can replace an earlier one
MAX_EVENT_LENGTH = 4000  # characters; older MLflow servers keep 5,000 in a tag

# time, user, action ("promote", "rollback" or "register"), version, replaced, reason; and any note and scores
Event = dict[str, Any]


def champion_of(model: RegisteredModel) -> str | None:
    """The number of the version that has the champion alias."""
    version = model.aliases.get(CHAMPION)
    return None if version is None else str(version)


def events(model: RegisteredModel) -> list[Event]:
    """Each change of champion whose record can be read, oldest first."""
    recorded = [event for event in _event_tags(model).values() if _is_event(event)]
    return recorded + [event for _, event in _unrecorded(model)]


def unreadable_tags(model: RegisteredModel) -> list[str]:
    """The names of the event tags that no longer hold an event."""
    return [_tag(number) for number, event in _event_tags(model).items() if not _is_event(event)]


def promotion_of(model: RegisteredModel, version: str) -> Event | None:
    """The latest event that chose this version, other than by a rollback."""
    chosen = [event for event in events(model) if str(event["version"]) == version and event["action"] != "rollback"]
    return chosen[-1] if chosen else None


def earlier_champions(model: RegisteredModel) -> list[str]:
    """The versions that successive rollbacks go back to, the next one first."""
    stack: list[str] = []
    for event in events(model):
        version, replaced = str(event["version"]), event["replaced"] and str(event["replaced"])
        if event["action"] == "rollback" and version in stack:
            while stack.pop() != version:
                pass
        # The stack lacks `replaced` if the alias was moved by hand, or the event before this one was deleted.
        elif event["action"] != "rollback" and replaced and stack[-1:] != [replaced]:
            stack.append(replaced)
        stack.append(version)
    return [version for version in dict.fromkeys(reversed(stack)) if version != champion_of(model)]


def set_champion(store: Store, name: str, version: str, replaced: str | None, action: str, **details: Any) -> Event:
    """Move the alias from `replaced` to `version`, and record the event.

    MLflow has no transactions. So the event is first written as a claim, which serves as its record if the process is
    killed between moving the alias and writing the record.
    """
    event = {"time": datetime.now(UTC).isoformat(timespec="seconds"), "user": getpass.getuser(), "action": action}
    event |= {"version": int(version), "replaced": replaced and int(replaced)}  # type: ignore[dict-item]
    event |= {key: value for key, value in details.items() if value not in ("", None)}
    if len(json.dumps(event)) > MAX_EVENT_LENGTH:
        raise UserError("The note is too long to keep. Shorten it to a few sentences.")
    number = _claim(store, name, replaced, event)
    store.client.set_registered_model_alias(name, CHAMPION, version)
    # Read again, so that a process that stalled here overwrites no record of another machine's.
    recorded = _event_tags(store.client.get_registered_model(name))
    if not any(later >= number and other == event for later, other in recorded.items()):
        _record(store, name, max(number, max(recorded, default=0) + 1), event)
    return event


def _claim(store: Store, name: str, replaced: str | None, event: Event) -> int:
    """Announce a change of champion, and return its number if nobody else makes one meanwhile."""
    model = store.client.get_registered_model(name)
    if champion_of(model) == replaced:
        number = max(_event_tags(model), default=0) + 1
        for claimed, earlier in _unrecorded(model):
            _record(store, name, claimed, earlier)
            number = claimed + 1
        store.client.set_registered_model_tag(name, CLAIM, claim := json.dumps([number, event]))
        if store.artifacts is None:  # no lock reaches other machines, so of two claims at once the later wins
            time.sleep(CLAIM_WAIT)
        model = store.client.get_registered_model(name)
        uncontested = model.tags.get(CLAIM) == claim and max(_event_tags(model), default=0) < number
        if uncontested and champion_of(model) == replaced:
            return number
    raise UserError(f"Someone else changed the champion of {name} meanwhile. Try again.")


def _record(store: Store, name: str, number: int, event: Event) -> None:
    store.client.set_registered_model_tag(name, _tag(number), json.dumps(event))


def _unrecorded(model: RegisteredModel) -> list[tuple[int, Event]]:
    """The last claim as (number, event), if its process moved the alias and died before writing the record."""
    match _parsed(model.tags.get(CLAIM, "")):
        case [int(number), event] if _is_event(event) and number > max(_event_tags(model), default=0):
            return [(number, event)] if str(event["version"]) == champion_of(model) else []
    return []


def _tag(number: int) -> str:
    return f"{EVENT}{number:05}"


def _event_tags(model: RegisteredModel) -> dict[int, Any]:
    """What each event tag holds, in the order of their numbers."""
    matches = ((re.fullmatch(re.escape(EVENT) + "([0-9]+)", key), text) for key, text in model.tags.items())
    found = {int(match[1]): _parsed(text) for match, text in matches if match}
    return {number: found[number] for number in sorted(found)}


def _parsed(text: str) -> Any:
    try:
        return json.loads(text)
    except ValueError:
        return None


def _is_event(value: Any) -> bool:
    match value:
        case {"time": str(), "user": str(), "action": str(), "version": int(), "replaced": int() | None}:
            return isinstance(value.get("reason"), str)
    return False
