import numpy as np
import pandas as pd
import pytest
import shapely

import pedcast
from pedcast.data.resample import Samples
from pedcast.data.wall_exits import LOOK_BACK, ExitFinder, with_exits

CORRIDOR = shapely.box(0, 0, 12, 2)


def walkers(ends, turn=np.inf):
    """One person every 4 s, at 1 m/s from x = 1, who turns round at `turn` and is lost after some seconds."""
    rows = [
        (person, 4 * person + age, 1 + min(age, 2 * (turn - 1) - age), 1.0)
        for person, end in enumerate(ends)
        for age in np.arange(0, end + 0.1, 0.2)
    ]
    return pd.DataFrame(rows, columns=["id", "time", "x", "y"])


def samples(table):
    return Samples(table["id"].to_numpy(), table["time"].to_numpy(), table[["x", "y"]].to_numpy())


def test_an_end_of_a_corridor_opens_once_three_people_have_left_through_it():
    tracks = pedcast.read_tracks(walkers([10] * 7), walls=CORRIDOR)
    # The third track ends at 18 s, which is certain 2 s later.
    assert sorted(tracks.walls.open_from)[:2] == pytest.approx([20, np.inf], abs=0.01)
    assert "2 m become exits" in tracks.notes[-1]
    table = pedcast.predict(tracks, "constant-velocity", every_step=True).table(0)
    assert table[table["at"] < 20]["x"].max() < 12 < 15 < table[table["at"] > 20.1]["x"].max()
    for at, leaves in ((17, False), (25, True)):
        assert (pedcast.predict(tracks, "constant-velocity", at=at).forecast.best[..., 0].max() > 12) == leaves


def test_a_stream_finds_the_same_exits_as_a_file():
    table, stream = walkers([10] * 7).round(6), pedcast.Stream("constant-velocity", walls=CORRIDOR)
    whole = pedcast.predict(table, "constant-velocity", every_step=True, walls=CORRIDOR)
    for time, frame in table.groupby("time"):
        stream.add(time, frame["id"], frame[["x", "y"]])
        if time in (18, 20, 20.8, 26):
            expected = whole.forecast.paths[np.isclose(whole.seconds, time)]
            np.testing.assert_allclose(stream.forecast().forecast.paths, expected, atol=1e-3)


def test_a_stream_says_when_its_walls_do_not_fit():
    stream = pedcast.Stream("constant-velocity", walls=shapely.box(0, -2, 12, 0))
    for time, frame in walkers([3]).groupby("time"):
        stream.add(time, frame["id"], frame[["x", "y"]])
    stream.finish()
    assert "100% of the positions lie outside" in stream.take_notes()[-1]


def test_a_wall_stays_closed_where_most_turn_back_and_the_tracker_loses_a_few():
    table = walkers([20, 20, 20, 10] * 5, turn=11.5)
    assert with_exits(pedcast.read_walls(shapely.box(-9, 0, 12, 2)), samples(table)).open_from is None


def test_only_the_outermost_edge_can_open():
    room = shapely.box(0, -9, 30, 9).difference(shapely.box(12, -2, 14, 4))
    assert with_exits(pedcast.read_walls(room), samples(walkers([10] * 7))).open_from is None


def test_batches_give_the_exits_of_the_whole():
    whole, walls = samples(walkers([10, 9, 5, 10, 10, 9.6, 10, 10])), pedcast.read_walls(CORRIDOR)
    finder, after = ExitFinder(walls), -np.inf
    for now in np.unique(whole.time)[::3]:
        finder.add(whole.between(after - LOOK_BACK, now), after, now)
        after = now
    np.testing.assert_array_equal(finder.walls.open_from, with_exits(walls, whole).open_from)
