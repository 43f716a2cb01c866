"""The files of a trained model's folder. docs/models.md describes them. Reading their names needs no torch."""

from pathlib import Path
from typing import Any

from pedcast.errors import UserError
from pedcast.protocol import Protocol
from pedcast.utils.files import digest, read_json, short_hash

FORMAT_VERSION = 2
CONFIG, WEIGHTS, SIGNATURES = "config.json", "weights.safetensors", "marks.safetensors"
CODE = "code.zip"  # the source of a model from outside pedcast, as it was trained
HISTORY, VALIDATION = "history.json", "validation.safetensors"
# In the folder that evaluation writes: {"model": its fingerprint, "validation" or "test": {row: {metric: value}}}
SCORES = "scores.json"
LATENCY = "latency.json"  # beside it: {row: milliseconds}, kept apart because it differs in every run
SITE_SCORES = "sites.json"  # beside it, for a dataset with sites: {site: {row: {metric: value}}}
PORTABLE = (CONFIG, WEIGHTS, SIGNATURES)  # what a deployed model carries: nobody's tracks
SHIPPED = Path(__file__).parents[1] / "shipped"


def read_config(folder: Path) -> dict[str, Any]:
    try:
        config = read_json(folder / CONFIG)
        if config["format_version"] > FORMAT_VERSION:
            raise UserError(
                f"{folder} is in format {config['format_version']}, and this pedcast reads up to {FORMAT_VERSION}. "
                "Upgrade pedcast."
            )
    except UserError:
        raise
    except (OSError, ValueError, KeyError, TypeError) as error:
        raise UserError(f"{folder} is not a model's folder: its {CONFIG} cannot be read ({error}).") from error
    return config


def fingerprint(folder: Path) -> str | None:
    """A hash of a model's config and weights. The weights are written last, so None means that it is unfinished."""
    return short_hash([read_config(folder), digest(folder / WEIGHTS)]) if (folder / WEIGHTS).is_file() else None


def protocol_of(config: dict[str, Any]) -> Protocol:
    """The protocol in a model's config. Format 1 has none, and is always the default."""
    return Protocol(**config.get("protocol", {}))


def scores_are_current(folder: Path, scores: Path) -> bool:
    """Whether the scores are those of the model now in the folder, and not of one trained there before."""
    return (scores / SCORES).is_file() and read_json(scores / SCORES)["model"] == fingerprint(folder)
