"""The validate stage: a dataset's files into one typed track table and a short report, or every fault at once."""

from dataclasses import asdict

import pandas as pd

from pedcast.data.io.read import read_tracks
from pedcast.data.join import join_tracks
from pedcast.data.kinds import KINDS
from pedcast.data.summary import inspect
from pedcast.data.table import Tracks
from pedcast.errors import UserError, speaking_to
from pedcast.pipeline.params import Dataset, Params
from pedcast.utils.files import atomic, write_json, write_text
from pedcast.utils.markdown import markdown
from pedcast.utils.project import root


def validate(params: Params) -> None:
    tracks, cuts, faults = {}, {}, []
    for name in params.data.recordings:
        try:
            tracks[name] = read_recording(params, name)
            cuts[name] = _validation_from(params.data, name, tracks[name])
        except UserError as error:
            faults.append(str(error))
    if faults:
        raise UserError("\n".join([*faults, "Nothing was written."]))

    tables = [one.table.assign(recording=name) for name, one in tracks.items()]
    table = pd.concat(tables, ignore_index=True).astype({"recording": "category", "id": "category"})
    folder = params.layout.folder("tracks")
    with atomic(folder / "tracks.parquet") as scratch:
        table[["recording", "id", "time", "x", "y", "kind"]].to_parquet(scratch, index=False)
    write_json(folder / "validation_from.json", cuts)
    write_json(folder / "walls.json", {name: one.walls.segments.tolist() for name, one in tracks.items() if one.walls})

    shown = ("rows", "people", "duration_s", "rate_hz", "median_speed", "p95_speed", "gaps")
    summaries = {name: inspect(one) for name, one in tracks.items()}
    rows = [{"recording": name} | {key: summary[key] for key in shown} for name, summary in summaries.items()]
    for kind in KINDS[1:]:
        if any(f"{kind}s" in summary for summary in summaries.values()):
            for row, summary in zip(rows, summaries.values(), strict=True):
                row[f"{kind}s"] = summary.get(f"{kind}s", 0)
    notes = [f"- `{name}`: {'; '.join(one.notes)}" for name, one in tracks.items()]
    text = [f"# Data: {params.dataset}", "Speeds are in m/s.", markdown(rows, digits=2), "\n".join(notes)]
    write_text(params.layout.folder("reports") / "data.md", "\n\n".join(text) + "\n")


def _validation_from(data: Dataset, name: str, tracks: Tracks) -> float:
    """Seconds. A site's recording lies wholly before this time if it is trained on, and otherwise wholly after."""
    if site := data.site(name):
        return float(tracks.table["time"].max() + 1 if site.role == "train" else tracks.table["time"].min())
    given = data.recordings[name].validation_from
    return tracks.samples().last_fifth() if given is None else tracks.clock.to_seconds(given)


def read_recording(params: Params, name: str) -> Tracks:
    recording = params.data.recordings[name]
    folder = params.layout.folder("raw")
    options = asdict(params.data.reading_of(name))
    if options["homography"]:
        options["homography"] = folder / options["homography"]
    walls = None
    if recording.walls:
        in_project = (root() / recording.walls).is_file()
        walls = folder / (params.data.copied_walls(name) if in_project else recording.walls)
    with speaking_to("yaml"):
        first = read_tracks(folder / params.data.file(name), **options, walls=walls)
        return join_tracks(first, [read_tracks(folder / file, **options) for file in recording.others])
