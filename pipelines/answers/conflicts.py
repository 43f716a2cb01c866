"""How many real near misses are found, and with how many false alarms, against constant velocity."""

import numpy as np
import pandas as pd

from pedcast import near_misses
from pedcast.analysis.defaults import DISTANCE, MIN_PROBABILITY
from pedcast.analysis.near_misses import conflict_steps
from pedcast.data.points import as_complex
from pedcast.inference.futures import BODY_MARGIN
from pipelines.answers.recordings import Replay


def outcomes(replay: Replay) -> pd.DataFrame:
    """A row for each scored time and pair with any `probability`, a `steady` course to a conflict, or a `real` one."""
    times, tables = replay.step * np.arange(replay.horizon + 1)[:, None], []
    for moment in replay.scored_moments():
        forecast, (a, b) = moment.forecast, np.triu_indices(len(moment), 1)
        margins = BODY_MARGIN[forecast.kind[np.stack([a, b])]]
        steady = as_complex(forecast.position) + times * as_complex(forecast.velocity)
        found = {
            name: conflict_steps(paths[:, a], paths[:, b], DISTANCE, margins, replay.step) < np.inf
            for name, paths in (("steady", steady), ("real", replay.true_paths(moment)))
        }
        stated, row = near_misses(moment, min_probability=0.01), pd.Index(moment.ids).get_indexer
        chance = np.zeros((len(moment), len(moment)))
        chance[row(stated["id_a"]), row(stated["id_b"])] = stated["probability"]
        table = pd.DataFrame(found | {"probability": (chance + chance.T)[a, b], "traffic": margins.any(0)})
        tables.append(table[table["steady"] | table["real"] | (table["probability"] > 0)])
    return pd.concat(tables)


def scores(table: pd.DataFrame) -> dict[str, object]:
    real, steady, chance = (table[name].to_numpy() for name in ("real", "steady", "probability"))
    found, false = int((real & steady).sum()), int((~real & steady).sum())
    # The highest threshold that finds as many. Ties all count, as they would for a user.
    matched = chance >= np.append(1.0, np.sort(chance[real])[::-1])[found]
    own, default = int((matched & ~real).sum()), chance >= MIN_PROBABILITY
    return {
        "real": int(real.sum()),
        "constant velocity: found": found,
        "its false alarms": false,
        "ours, for as many found": own,
        "fewer": f"{1 - own / max(false, 1):.0%}",
        "at the default: found": int((default & real).sum()),
        "false alarms": int((default & ~real).sum()),
    }


def came_true(table: pd.DataFrame) -> dict[str, object]:
    bands = table.groupby(pd.cut(table["probability"], [0.1, 0.3, 0.5, 0.7, 0.9, 1]), observed=True)["real"]
    return {f"{band.left:g}–{band.right:g}": f"{real.mean():.0%} of {len(real):,}" for band, real in bands}
