import json

import numpy as np
import pandas as pd
import pytest
import shapely
from PIL import Image

from pedcast import UserError, read_tracks, read_walls

ROOM = shapely.box(0, 0, 10, 4).difference(shapely.box(4, 1, 5, 2))
PROBES = [[1, 1], [4.5, 1.5], [11, 1]]  # in the room, in its pillar, and outside


def walk(scale=1.0):
    time = np.arange(20) * 0.4
    return pd.DataFrame({"id": 1, "time": time, "x": (0.5 + time) * scale, "y": 3.0 * scale})


def written(folder, name, text, encoding="utf-8"):
    (folder / name).write_text(text, encoding=encoding)
    return folder / name


def test_wkt_geojson_and_a_geometry_give_one_area_whichever_way_it_is_drawn(tmp_path):
    features = {"type": "FeatureCollection", "features": [{"type": "Feature", "geometry": ROOM.__geo_interface__}]}
    for source in (
        ROOM.reverse(),
        shapely.force_3d(ROOM),
        written(tmp_path, "a.wkt", f"GEOMETRYCOLLECTION ({ROOM.wkt})\r\n", "utf-8-sig"),
        written(tmp_path, "a.geojson", json.dumps(features)),
    ):
        walls = read_walls(source)
        assert walls.walkable(PROBES).tolist() == [True, False, False]
        assert walls.length.sum() == pytest.approx(28 + 4)


def test_lines_alone_are_thin_walls_in_open_ground():
    walls = read_walls(shapely.LineString([(0, 0), (5, 0)]))
    assert walls.walkable([[1, 0.1], [1, 0], [1, -0.1], [99, 99]]).tolist() == [True, False, True, True]


@pytest.mark.parametrize("options", [{"unit": "cm"}, {"scale": 0.01}, {"homography": np.diag([0.01, -0.01, 1])}])
def test_walls_are_in_the_coordinates_of_the_tracks(options):
    walls = read_tracks(walk(100), walls=shapely.transform(ROOM, lambda xy: xy * 100), **options).walls
    flip = [1, -1 if "homography" in options else 1]
    assert walls.walkable(np.multiply(PROBES, flip)).tolist() == [True, False, False]


def test_a_floor_plan_in_metres_serves_tracks_in_centimetres(caplog):
    assert read_tracks(walk(100), unit="cm", walls=ROOM).walls.walkable(PROBES).tolist() == [True, False, False]
    assert "taken as metres" in caplog.text


@pytest.mark.parametrize(("negate", "yaw", "wall"), [(0, 0, [3, 5.5]), (1, 0, [3, 5.5]), (0, np.pi / 2, [-2.5, 4])])
def test_a_ros_map_gives_its_occupied_cells_alone(tmp_path, negate, yaw, wall):
    pixels = np.full((40, 60), 254, np.uint8)
    pixels[:10, 10:30], pixels[30:], pixels[20, 50] = 0, 205, 0  # a block at the top, unknown ground and a speck
    Image.fromarray(255 - pixels if negate else pixels).save(tmp_path / "map.pgm")
    text = f"image: map.pgm\nresolution: 0.1\norigin: [1, 2, {yaw}]\nnegate: {negate}\nfree_thresh: 0.196"
    walls = read_walls(written(tmp_path, "map.yaml", text))
    assert walls.walkable([wall, [3, 2.5], [99, 99]]).tolist() == [False, True, True]
    assert walls.length.sum() == pytest.approx(6, abs=0.3)


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("a.wkt", "", "not WKT or GeoJSON"),
        ("a.json", '{"walls": []}', "not WKT or GeoJSON"),
        ("a.wkt", "POINT (1 1)", "gives no walls"),
        ("a.wkt", "POLYGON ((0 0, 1 1, 1 0, 0 1, 0 0))", "Self-intersection"),
        ("a.wkt", "LINESTRING (0 0, NaN 1)", "not a number"),
        ("a.wkt", f"GEOMETRYCOLLECTION ({shapely.box(0, 0, 9, 9)}, {shapely.box(1, 1, 2, 2)})", "a hole"),
        ("a.yaml", "image: a.pgm", "resolution field required"),
        ("a.yaml", "{image: a.pgm, resolution: 0.1, origin: [0, 0, 0]}", "a.pgm cannot be read"),
        ("a.yaml", "{image: a.yaml, resolution: 0.1, origin: [0, 0, 0]}", "not a whole PGM"),
    ],
)
def test_a_bad_file_is_refused_by_name_with_its_cause(tmp_path, name, text, cause):
    with pytest.raises(UserError, match=f"{name}: .*{cause}"):
        read_walls(written(tmp_path, name, text))


def test_walls_that_do_not_fit_the_tracks_are_refused_or_noted():
    with pytest.raises(UserError, match="100% of the positions lie outside"):
        read_tracks(walk(), walls=shapely.box(0, -4, 10, 0))
    assert "20% of the positions" in read_tracks(walk(), walls=shapely.box(2, 0, 10, 4)).notes[-1]
    assert "nobody comes within" in read_tracks(walk(), walls=shapely.box(-100, -100, 1000, 400)).notes[-1]
    assert read_tracks(walk(), walls=ROOM).notes[-1] == "walls with 8 edges"
