"""Reading zones."""

import json

import pytest
import shapely

from pedcast import GroundTransform, UserError, read_zones

SQUARE = [[0, 0], [4, 0], [4, 4], [0, 4], [0, 0]]


def feature(name, *rings, kind="Polygon", key="name"):
    return {"type": "Feature", "properties": {key: name}, "geometry": {"type": kind, "coordinates": list(rings)}}


def collection(*features):
    return {"type": "FeatureCollection", "features": list(features)}


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_names_stay_as_written_and_holes_and_shared_names_are_kept(tmp_path, encoding):
    hole, triangle = [[1, 1], [2, 1], [2, 2], [1, 2], [1, 1]], [[10, 0, 5], [12, 0, 5], [10, 2, 5]]
    content = collection(feature("Süd", SQUARE, hole), feature(7, SQUARE, key="Name"), feature("Süd", triangle))
    (path := tmp_path / "zones.geojson").write_text(json.dumps(content, ensure_ascii=False), encoding)
    zones = read_zones(path)
    assert zones.names == ("Süd", "7")
    inside = zones.contains([[1.5, 1.5], [3, 3], [10.5, 0.5], [11.5, 1.5], [float("nan"), 1]])
    assert inside.tolist() == [[False, True], [True, True], [True, False], [False, False], [False, False]]


def test_a_lone_feature_and_shapely_polygons_are_converted_to_metres():
    for source in (feature("type", SQUARE), {"type": shapely.Polygon(SQUARE)}):
        zones = read_zones(source, GroundTransform("px", 0.5))
        assert (zones.names, zones.polygons[0].bounds) == (("type",), (0, 0, 2, 2))


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("POLYGON ((0 0, 1 0, 1 1, 0 0))", "not GeoJSON"),
        (collection(), "no features"),
        (collection(feature("a", SQUARE), feature(None, SQUARE)), "feature 2 has no name"),
        (feature("a\nb", SQUARE), "one line"),
        (feature("gate", [0, 0], [1, 1], kind="LineString"), "'gate' is a LineString"),
        (feature("gate", [[0, 0], [1, 1], [1, 0], [0, 1], [0, 0]]), "Self-intersection"),
        (feature("gate", [[0, 0], [1, 1]]), "no geometry"),
        (feature("gate", SQUARE) | {"geometry": None}, "no geometry"),
        (feature("gate", [[0, 0], [1e12, 0], [1, 1]]), "beyond"),
        (collection(*[feature("a", SQUARE)] * 1001), "limit"),
    ],
)
def test_a_fault_is_named_with_its_file(tmp_path, content, cause):
    (path := tmp_path / "zones.geojson").write_text(content if isinstance(content, str) else json.dumps(content))
    with pytest.raises(UserError, match=f"zones.geojson: .*{cause}"):
        read_zones(path)
