"""The report on whether a retrained model passes the promotion gate. It promotes nothing."""

from dataclasses import asdict
from pathlib import Path

from pedcast.registry.gate_rules import GateRules
from pedcast.registry.promotion_history import champion_of, promotion_of
from pedcast.registry.store import Store
from pedcast.registry.versions import registered_model
from pedcast.utils.files import write_json, write_text


def write_gate_report(store: Store, name: str, version: str, rules: GateRules, path: Path) -> str:
    """Compare a version with the champion, write that to `path` and as JSON beside it, and return one sentence."""
    model = registered_model(store, name)
    champion, title = champion_of(model), f"Version {version} of {name}"
    record = {"name": name, "version": int(version), "champion": champion and int(champion)}
    if version == champion:
        outcome = f"{title} is the champion."
        if path.exists() and path.read_text(encoding="utf-8").startswith(f"# {title}\n"):
            return outcome  # the report on which it was promoted stays
        body = f"It is the champion: {(promotion_of(model, version) or {}).get('reason', 'the alias was set by hand')}."
    else:
        from pedcast.registry.promotion import check_gate  # it imports torch, which an idle run does not need

        verdict = check_gate(store, name, version, rules)
        record |= {"passed": verdict.passed} | asdict(verdict)
        body = f"The champion is version {champion}. {verdict}" if champion else str(verdict)
        outcome = f"{title} {'passes' if verdict.passed else 'does not pass'} the gate: see {path}."
        if verdict.passed:
            command = f"pedcast models promote {name} {version}"
            body, outcome = f"{body}\n\nTo promote it: `{command}`", f"{outcome} To promote it: {command}"
    write_json(path.with_suffix(".json"), record)
    write_text(path, f"# {title}\n\n{body}\n")
    return outcome
