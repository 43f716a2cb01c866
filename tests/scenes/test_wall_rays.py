from dataclasses import replace

import numpy as np
import pytest
import shapely
import torch

from pedcast import OVDConfig, Protocol, read_walls
from pedcast.data.cleaning.cleaner import clean
from pedcast.data.resample import Samples
from pedcast.scenes.splits import Recording, Split
from pedcast.scenes.storage import load_recording, load_validation, save_recording, save_validation
from pedcast.scenes.wall_rays import wall_rays
from pedcast.scenes.windows import add_wall_rays, join_windows, windows_of


@pytest.mark.parametrize("offset", [0, 5e6])
def test_rays_end_where_shapely_finds_the_first_wall(offset):
    random = np.random.default_rng(0)
    pillars = shapely.union_all(shapely.buffer(shapely.points(random.uniform(0, 30, (25, 2))), 0.8, quad_segs=2))
    area = shapely.box(0, 0, 30, 30).difference(pillars)
    points = random.uniform(0, 30, (40, 2))
    points = points[shapely.contains_xy(area, *points.T)]
    turn = np.arange(32) * np.pi / 16
    bearings = np.stack([np.cos(turn), np.sin(turn)], axis=-1)
    rays = shapely.linestrings(np.stack(np.broadcast_arrays(points[:, None], points[:, None] + 8 * bearings), axis=2))
    distance = shapely.distance(shapely.points(points)[:, None], shapely.intersection(rays, area.boundary))
    found = wall_rays(read_walls(shapely.transform(area, lambda xy: xy + offset)), torch.tensor(points + offset))
    np.testing.assert_allclose(found, distance[..., None] * bearings, atol=1e-4)


def test_someone_tracked_behind_a_wall_sees_across_the_room():
    rays = wall_rays(read_walls(shapely.box(0, 0, 5, 4)), torch.tensor([[-0.1, 2.0]], dtype=torch.float64))
    assert rays[0, 0].tolist() == pytest.approx([5.1, 0]) and rays[0, 16].isnan().all()


def test_walls_follow_their_recording_through_cleaning_joining_and_storage(tmp_path):
    time = np.arange(25) * 0.4
    open_ground = Samples(np.zeros(25, int), time, np.stack([time, 0 * time], axis=1))
    corridor = replace(open_ground, walls=read_walls(shapely.box(-20, -1, 30, 2)))
    parts = []
    for samples in (open_ground, corridor):
        windows = windows_of(clean(samples), (), OVDConfig(), Protocol())
        save_recording(Recording(windows, samples, 5.0), tmp_path / "recording")
        parts.append(load_recording(tmp_path / "recording", {"walls"}).windows)
    joined = join_windows(parts)
    save_validation(Split(joined, joined, [], []), tmp_path / "joined")
    without, walled = load_validation(tmp_path / "joined")[0].chunks()
    assert without.batch.walls is None and joined.batch.context["walls"][: len(without)].isnan().all()
    np.testing.assert_array_equal(walled.batch.walls.segments, corridor.walls.segments)
    np.testing.assert_allclose(
        add_wall_rays(walled.batch, {"walls"}).context["walls"][:, 8], [[0, 2]] * len(walled), atol=1e-6
    )
