"""How often the monitor catches a fault within ten minutes, and how often it is wrong, on real recordings.

    python pipelines/monitoring/alarm_rates.py [--test]

It reads what the `fetch` stage of pipelines/sites has fetched. `--test` adds the test site, which chooses nothing.
"""

import argparse
import pickle
from collections.abc import Iterator
from itertools import accumulate, pairwise
from pathlib import Path

import numpy as np
import pandas as pd
from site_faults import closed, half_rate, in_view, knocked, misread_rate, noisier

from pedcast import Forecaster, read_tracks
from pedcast.data.cleaning.cleaner import clean
from pedcast.data.kinds import KINDS, PEDESTRIAN
from pedcast.data.resample import Samples
from pedcast.evaluation.monitor.alarms import Watch
from pedcast.evaluation.monitor.live_scores import COLUMNS
from pedcast.evaluation.monitor.periods import PERIOD, Period, describe_people
from pedcast.evaluation.monitor.recordings import periods_of
from pedcast.inference.site_state import SiteState
from pedcast.utils.files import write_text
from pedcast.utils.markdown import markdown

ATC = {"columns": "time,id,x,y"}
ETH = {"fps": 25, "columns": "frame,id,x,y"}
HANNOVER = {
    "fps": 2,
    "scale": 0.0472017393,
    "columns": "frame,id,x,y,kind",
    "kinds": "1=pedestrian,2=cyclist,3=vehicle",
}
# The files of one site are watched one after another, so the monitor also meets their changes of hour or day.
SITES = {
    "atc": (ATC, [f"atc/atc-1024-{hour}_train.csv" for hour in (9, 10, 19, 20)]),
    "edinburgh": ({}, ["edinburgh/tracks.01Jul.txt", "edinburgh/tracks.01Aug.txt"]),
    "hannover": (HANNOVER, ["hannover/D1.csv"]),
    "eth": (ETH, ["ethucy/biwi_eth.txt"]),
    "hotel": (ETH, ["ethucy/biwi_hotel.txt"]),
    "zara": (ETH, ["ethucy/crowds_zara02.txt", "ethucy/crowds_zara03.txt"]),
}
TEST_SITES = {"hamburg": ({}, ["hamburg/hbs.csv"])}
# By name: the cause that should be named, what is done to the samples, and in how many random versions.
FAULTS = {
    "camera moved 1 m and 3°": ("camera", knocked, 2),
    "noise doubled": ("noise", noisier, 1),
    "half the frames lost": ("frame_rate", half_rate, 1),
    "frame rate halved and misread": ("frame_rate", misread_rate, 1),
    "route closed": ("route", closed, 2),
}
WORSE_MODEL = "model replaced by constant velocity"
WITHIN, FIRST_ONSET, MAX_ONSETS = 600.0, 300.0, 6  # seconds, seconds, and for each site


def periods(samples: Samples, model: str | None) -> list[Period]:
    """With no model the periods have no scores, which is quicker and leaves each test to find its own fault."""
    if model:
        return list(periods_of(clean(samples), SiteState(Forecaster.load(model), True, KINDS), (PEDESTRIAN,), PERIOD))
    walking, unscored = clean(samples.take(samples.kind == PEDESTRIAN)), pd.DataFrame(columns=COLUMNS, dtype=float)
    number = (walking.time - (origin := samples.time.min())) // PERIOD
    return [
        Period(origin + n * PERIOD, origin + (n + 1) * PERIOD, describe_people(walking.take(number == n), unscored))
        for n in np.unique(number)
    ]


def end_to_end(recordings: list[Samples]) -> Samples:
    starts = np.cumsum([0, *(np.ptp(one.time) + 10 for one in recordings)])
    people = np.cumsum([0, *(one.person.max() + 1 for one in recordings)])
    moved = zip(recordings, people, starts, strict=False)
    return Samples.join([Samples(s.person + n, s.time - s.time.min() + t, s.xy, s.kind) for s, n, t in moved])


def all_periods(samples: Samples) -> dict[tuple[str, int], list[Period]]:
    """The periods of the unchanged recording, and of each faulty version of it."""
    seen = in_view(samples, samples)
    found = {("", 0): periods(seen, "ov-modes"), (WORSE_MODEL, 0): periods(seen, "constant-velocity")}
    for name, (_, fault, versions) in FAULTS.items():
        for seed in range(versions):
            found[name, seed] = periods(in_view(fault(samples, np.random.default_rng(seed)), samples), None)
    return found


def trials(found: dict[tuple[str, int], list[Period]], watches: list[Watch]) -> Iterator[dict]:
    """Each fault begins at several times. The monitor gets the next ten minutes, or what there is if that is five."""
    usual = found["", 0]
    late = max(usual[-1].end - WITHIN, FIRST_ONSET + PERIOD)
    ready = [n for n, one in enumerate(usual) if FIRST_ONSET <= one.start <= late and watches[n].baseline.is_ready]
    ready = [n for n in ready if not watches[n].alarms and usual[-1].end - usual[n].start >= WITHIN / 2]
    for number in ready[:: max(-(-len(ready) // MAX_ONSETS), 5)]:
        for (name, _), faulty in list(found.items())[1:]:
            cause, onset = FAULTS.get(name, ["stale"])[0], usual[number].start
            onset = (onset + usual[0].start) / 2 if "misread" in name else onset
            watch, named, caught = watches[number], np.nan, False
            for period in (one for one in faulty if onset - 5 <= one.start and one.end <= onset + WITHIN + 5):
                watch = watch.after(period)
                caught |= bool(watch.alarms)
                if cause in watch.alarms:
                    named = (period.end - onset) / 60
                    break
            yield {"fault": name, "caught": caught, "minutes": named}


def report(results: pd.DataFrame, quiet: list[dict]) -> str:
    def share(rows: pd.DataFrame) -> str:
        return f"{rows['minutes'].count()} / {len(rows)}"

    rows = [
        {
            "fault": name,
            "any alarm": f"{own['caught'].mean():.0%}",
            "right cause": f"{own['minutes'].notna().mean():.0%}",
        }
        | {"median minutes": f"{own['minutes'].median():.0f}"}
        | {site: share(some) for site, some in own.groupby("site", sort=False)}
        for name, own in results.groupby("fault", sort=False)
    ]
    return (
        "# The monitor's alarms\n\nWritten by pipelines/monitoring/alarm_rates.py.\n\n"
        "## Faults caught within ten minutes\n\n"
        f"A site's column counts the trials in which the right cause was named.\n\n{markdown(rows)}\n\n"
        f"## Unchanged recordings\n\n{markdown(quiet)}\n"
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, default=Path("data/raw/sites"))
    parser.add_argument("--output", type=Path, default=Path("data/reports/monitoring/alarms.md"))
    parser.add_argument(
        "--cache", type=Path, help="A folder of your own to keep the periods in, for trying thresholds."
    )
    parser.add_argument("--test", action="store_true")
    options, results, quiet = parser.parse_args(), [], []
    for site, (reading, files) in (SITES | (TEST_SITES if options.test else {})).items():
        if (cached := options.cache and options.cache / f"{site}.pickle") and cached.exists():
            found = pickle.loads(cached.read_bytes())
        else:
            found = all_periods(end_to_end([read_tracks(options.data / file, **reading).samples() for file in files]))
            if cached:
                cached.write_bytes(pickle.dumps(found))
        usual = found["", 0]
        watches = list(accumulate(usual, Watch.after, initial=Watch()))
        raised = [c for old, new in pairwise(watches) for c in new.alarms if c not in old.alarms]
        walkers = sum(np.isfinite(period.people["speed"]).sum() for period in usual) / len(usual)
        row = {"site": site, "minutes judged": sum(watch.baseline.is_ready for watch in watches[:-1])}
        row |= {"walkers a minute": f"{walkers:.0f}", "false alarms": ", ".join(raised) or "none"}
        quiet.append(row | {"minutes in alarm": sum(bool(watch.alarms) for watch in watches)})
        results += [trial | {"site": site} for trial in trials(found, watches)]
    write_text(options.output, text := report(pd.DataFrame(results), quiet))
    print(text)
