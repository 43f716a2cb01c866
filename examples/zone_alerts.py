"""Alerts for zones that are about to be crowded, from the lines of a stream.

    your-tracker | pedcast stream --zones zones.geojson --paths 0 | python examples/zone_alerts.py --limit 8

docs/example-zones.md explains it.
"""

import argparse
import json
import sys
from collections.abc import Iterable, Iterator

CLEAR = 0.75  # an alert ends when the count stays below this share of the limit, so that it does not flicker


def alerts(lines: Iterable[str], limit: float) -> Iterator[dict]:
    """An event when a zone's expected count first reaches the limit within the horizon, and one when it is clear."""
    crowded: set[str] = set()
    for line in lines:
        by_zone: dict[str, list[dict]] = {}
        for row in json.loads(line)["zones"]:
            by_zone.setdefault(row["zone"], []).append(row)
        for zone, rows in by_zone.items():
            if zone not in crowded and (full := [row for row in rows if row["expected"] >= limit]):
                crowded.add(zone)
                yield {"event": "crowded"} | full[0]
            elif zone in crowded and all(row["expected"] < CLEAR * limit for row in rows):
                crowded.remove(zone)
                yield {"event": "clear"} | rows[0]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description="Read the lines of pedcast stream --zones, and print alerts.")
    parser.add_argument("--limit", type=float, required=True, help="the count at which a zone is crowded")
    limit = parser.parse_args().limit
    try:
        for event in alerts(sys.stdin, limit):
            print(json.dumps(event), flush=True)
    except (KeyError, json.JSONDecodeError):
        parser.exit(1, "Error: these are not the lines of pedcast stream --zones FILE.\n")
