"""Each id gets one kind of road user, from whatever explains its class. Nothing else is guessed."""

import pandas as pd
import pytest

from pedcast import UserError, inspect, read_tracks
from pedcast.data.join import join_tracks


def table(speeds=(1.3, 5, 9), **columns):
    rows = [
        {"id": person, "time": k / 10, "x": speed * k / 10, "y": 3.0 * person}
        | {name: values[person] for name, values in columns.items()}
        for k in range(20)
        for person, speed in enumerate(speeds)
    ]
    return pd.DataFrame(rows)


def mot(*tails):
    return "".join(f"{k},{p},{100 + 6 * k},{200 * p},30,80,{tail}\n" for k in range(9) for p, tail in enumerate(tails))


def kinds(tracks):
    return tracks.table.drop_duplicates("id")["kind"].tolist()


MIXED = ["pedestrian", "cyclist", "vehicle"]


@pytest.mark.parametrize(
    ("columns", "given"),
    [
        ({"label": ["ped", "bike", "car"]}, None),
        ({"kind": MIXED}, None),
        ({"category": ["human.pedestrian.adult", "vehicle.bicycle", "vehicle.bus.rigid"]}, None),
        ({"class_id": [0, 1, 2], "class_name": ["Person", "Bicycle", "Truck"]}, None),
        ({"class": [0, 1, 2]}, "0=pedestrian, 1=cyclist, 2=vehicle"),
        ({"class": [0.0, 1.0, 7.0]}, {0: "pedestrian", 1: "cyclist", "*": "vehicle"}),
        ({"type": ["Fußgänger", "Rad", "car"]}, "fußgänger=pedestrian,rad=cyclist"),
    ],
)
def test_classes_become_kinds(columns, given):
    tracks = read_tracks(table(**columns), kinds=given)
    assert kinds(tracks) == MIXED
    assert tracks.samples().kind[::20].tolist() == [0, 1, 2]


@pytest.mark.parametrize(
    ("columns", "given", "message"),
    [
        ({"class": [0, 1, 2]}, None, r"nothing explains \(0, 1, 2\).*kinds='0=pedestrian,1=vehicle'"),
        ({"class": [2, 2, 2]}, None, r"nothing explains \(2\)"),
        ({"class": [0, 1, 2]}, "0=pedestrian", r"nothing explains \(1, 2\)"),
        ({"type": ["adult", "elderly", "adult"]}, None, r"nothing explains \(elderly\)"),
        ({}, "0=pedestrian", "no column of classes"),
        ({}, "0=horse", "'horse' is not one of"),
        ({}, "0=robot,0=other", "one class two kinds"),
        ({}, 3, "cannot be 3"),
    ],
)
def test_a_class_that_nothing_explains_is_asked_about(columns, given, message):
    with pytest.raises(UserError, match=message):
        read_tracks(table(**columns), kinds=given)


def test_each_row_keeps_its_own_class_and_an_id_is_counted_as_its_commonest():
    rows = table(label=["person", "bike", "car"])
    rows.loc[[1, 7, 10], "label"] = ["person", "", "person"]
    tracks = read_tracks(rows)
    assert tracks.table["kind"][20:25].tolist() == ["pedestrian", "cyclist", "cyclist", "pedestrian", "cyclist"]
    assert "1 person, 1 cyclist, 1 vehicle" in tracks.describe()


def test_an_unknown_name_beside_the_people_is_another_object():
    assert kinds(read_tracks(table((1, 1), class_name=["person", "handbag"]))) == ["pedestrian", "other"]


def test_a_file_of_vehicles_reads_and_joins_the_people_with_its_ids_kept_apart():
    cars = read_tracks(table([14] * 6), kinds="vehicle")
    summary = inspect(join_tracks(read_tracks(table([1.3] * 2)), [cars]))
    expected = {"rows": 160, "people": 2, "median_speed": 1.3, "vehicles": 6, "vehicle_median_speed": 14}
    assert {key: summary[key] for key in expected} == expected
    assert (inspect(cars)["people"], inspect(cars)["median_speed"]) == (0, None)


def test_mot_ground_truth_keeps_other_road_users_and_drops_distractors(read):
    tracks = read(mot("1,1,1", "0,4,1", "0,3,1", "0,1,1", "0,8,1", "0,12,1"), fps=10, scale=0.02)
    assert kinds(tracks) == MIXED


def test_cvat_classes_count_from_one_in_labels_txt_and_are_asked_about_without_it(read, tmp_path):
    text = mot("1,2,1.0", "1,1,1.0", "1,3,1.0")
    with pytest.raises(UserError, match="column 8 holds classes that nothing explains"):
        read(text, fps=10, scale=0.02)
    (tmp_path / "labels.txt").write_bytes(b"\xef\xbb\xbfbicycle\r\nperson\r\ncar\r\n")
    assert kinds(read(text, fps=10, scale=0.02)) == MIXED


def test_mot_classes_may_be_names_or_a_detectors_numbers(read):
    assert kinds(read(mot("1,person,1", "1,bicycle,1", "1,car,1"), fps=10, scale=0.02)) == MIXED
    assert kinds(read(mot("0.9,0,-1"), fps=10, scale=0.02)) == ["pedestrian"]
    with pytest.raises(UserError, match=r"nothing explains \(0, 2\)"):
        read(mot("1,0,0.7", "1,2,0.8"), fps=10, scale=0.02)


def test_a_fifth_column_of_classes_is_not_taken_for_a_height(read):
    rows = table(label=[1, 2, 3]).assign(time=lambda rows: (10 * rows["time"]).round())
    with pytest.raises(UserError, match=r"column 5 holds classes"):
        read(rows.to_csv(index=False, header=False), fps=10)


def test_a_column_of_plain_class_names_counts_whatever_it_is_called():
    assert kinds(read_tracks(table(name=["person", "bicycle", "car"], **{"class": [0, 1, 2]}))) == MIXED
    assert kinds(read_tracks(table((1, 1), zone=["bus stop", "car park"]))) == ["pedestrian"] * 2
    assert kinds(read_tracks(table((1, 9), agent_type=["pedestrian/bicycle", "car"]))) == ["pedestrian", "vehicle"]
