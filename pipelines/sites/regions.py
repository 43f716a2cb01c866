"""How often the shipped model's regions hold the truth at each validate and test site, under the default settings.

Run from the project's folder, once the sites are fetched: python -m pipelines.sites.regions [--against MODEL]
"""

import argparse
import logging
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import torch

from pedcast import Forecaster, Tracks
from pedcast.data.cleaning.tracks import clean_tracks
from pedcast.data.kinds import PEDESTRIAN
from pedcast.evaluation.breakdown import SPEEDS, WARM_UP, YOUNG
from pedcast.evaluation.scored_windows import scored_stretches
from pedcast.inference.site_state import SiteState
from pedcast.pipeline.params import load_params
from pedcast.pipeline.validate import read_recording
from pedcast.scenes import track_state
from pedcast.tracks.faults import NO_FAULTS
from pedcast.utils.files import write_text
from pedcast.utils.markdown import markdown

REPORT = Path("data/reports/sites/regions.md")
MOST_WINDOWS = 20_000  # of a recording; beyond that they are taken further apart
TEXT = """# Regions at the validate and test sites

How often the 90% region holds the truth after each recording's first {settling:g} s, with site memory and walls,
and with [calibration at the site](../../../docs/regions.md) unless the column says otherwise. Each recording starts
with nothing learnt. Newcomers have been tracked for under {young:g} s, and walkers move at over {walking:g} m/s.
The area is the mean over all steps, in m².{against}

{table}
"""
AGAINST = """
The last two columns are the area of version 0.2.0's regions, scaled with hindsight to the same coverage: by one factor,
and by one for each step."""


def forecasts(tracks: Tracks, forecaster: Forecaster, calibrate: bool) -> Iterator[dict[str, np.ndarray]]:
    """For each scored person after the first seconds: who they are, and how their regions did at each step."""
    samples, step = clean_tracks(tracks, drop_strays=True)[0], forecaster.protocol.step
    state, start = SiteState(forecaster, True, "pedestrian", calibrate), samples.time.min()
    for stretch in scored_stretches(samples, NO_FAULTS, (PEDESTRIAN,), forecaster.protocol):
        state.learn(samples, stretch.end)
        is_young = stretch.young.scored[:, None, None]
        windows = replace(stretch.windows, future=torch.where(is_young, stretch.young.future, stretch.windows.future))
        elapsed, every = windows.time - start, len(windows) // MOST_WINDOWS + 1
        windows = windows.where((elapsed > WARM_UP) & ((elapsed / step).round() % every == 0))
        for chunk in windows.under("all").chunks():
            people, forecast = state.forecast(chunk)
            truth, rows = (people.batch.position[:, None] + people.future).numpy(), people.scored.numpy()
            region, own = forecast.region(0.9), replace(forecast, log_scales=0 * forecast.log_scales).region(0.9)
            offset = (truth - region.centre) @ np.array([1, 1j]) * np.exp(-1j * region.angle)
            columns = {
                "person": people.person.numpy(),
                "speed": track_state.speed(people.batch, step).numpy(),
                "age": track_state.age(people.batch, step).numpy(),
                "established": people.batch.seen.all(1).numpy(),
                "reach": np.hypot(offset.real / region.semi_axes[..., 0], offset.imag / region.semi_axes[..., 1]),
                "area": region.area,
                "uncalibrated": own.contains(truth),
                "whole": forecast.region(0.9, whole_path=True).contains(truth).all(1),
            }
            yield {name: values[rows] for name, values in columns.items()}


def measured(recordings: list[Tracks], forecaster: Forecaster, calibrate: bool = True) -> dict[str, np.ndarray]:
    parts = [
        part | {"person": part["person"] + 1j * number}
        for number, tracks in enumerate(recordings)
        for part in forecasts(tracks, forecaster, calibrate)
    ]
    return {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}


def site_row(recordings: list[Tracks], forecaster: Forecaster, against: Forecaster | None) -> dict[str, Any]:
    found = measured(recordings, forecaster)
    inside, scored = found["reach"] <= 1, found["established"]
    shares = {
        "uncalibrated": found["uncalibrated"][scored],
        "all steps": inside[scored],
        "first step": inside[scored, 0],
        "newcomers": inside[found["age"] < YOUNG],
        "walkers": inside[scored & (found["speed"] > SPEEDS["slow"])],
        "standing": inside[scored & (found["speed"] < SPEEDS["standing"])],
        "whole path": found["whole"][scored],
    }
    row: dict[str, Any] = {"people": len(pd.unique(found["person"][scored]))}
    row |= {name: f"{held.mean():.1%}" if held.size else "" for name, held in shares.items()}
    row["area"] = float(found["area"][scored].mean())
    if against:
        old = measured([replace(tracks, walls=None) for tracks in recordings], against, calibrate=False)
        reach, area = old["reach"][old["established"]], old["area"][old["established"]].mean(0)
        by_step = np.array([np.quantile(*pair) for pair in zip(reach.T, inside[scored].mean(0), strict=True)])
        row["0.2.0, scaled"] = float(area.mean() * np.quantile(reach, inside[scored].mean()) ** 2)
        row["0.2.0, scaled by step"] = float((area * by_step**2).mean())
    return row


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--against", type=Path, help="the folder src/pedcast/shipped of version 0.2.0")
    against = parser.parse_args().against
    logging.disable(logging.WARNING)
    params, forecaster = load_params(Path(__file__).with_name("params.yaml")), Forecaster.load()
    rows = [
        {"site": site, "role": params.data.sites[site].role}
        | site_row([read_recording(params, name) for name in names], forecaster, against and Forecaster.load(against))
        for site, names in params.data.held_out_sites().items()
    ]
    limits = {"settling": WARM_UP, "young": YOUNG, "walking": SPEEDS["slow"]}
    write_text(REPORT, TEXT.format(**limits, against=AGAINST * bool(against), table=markdown(rows, digits=2)))
    print(markdown(rows, digits=2))


if __name__ == "__main__":
    main()
