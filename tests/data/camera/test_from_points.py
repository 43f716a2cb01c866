import numpy as np
import pandas as pd
import pytest
from simulated_camera import View

import pedcast

GROUND = np.array([[6, 4], [14, 4.5], [15, 14], [4, 13], [10, 8], [8, 11], [12, 6.5]], float)
PAIRS = np.column_stack([View().ground_pixels(GROUND), GROUND])
ELSEWHERE = np.array([[9.0, 6.0], [12.0, 12.0]])


def placed(found):
    return found.transform.to_metres(View().ground_pixels(ELSEWHERE))


def test_four_exact_pairs_place_other_points_and_say_that_they_check_nothing():
    found = pedcast.calibrate(points=PAIRS[:4])
    assert placed(found) == pytest.approx(ELSEWHERE, abs=1e-6)
    assert "Four pairs always fit" in found.describe()


def test_map_coordinates_keep_their_precision_through_the_file(tmp_path):
    origin = np.array([500_000, 5_700_000])
    pedcast.calibrate(points=PAIRS + np.array([0, 0, *origin])).save(tmp_path / "H.txt")
    seen = np.column_stack([View().ground_pixels(ELSEWHERE), [1, 1]]) @ np.loadtxt(tmp_path / "H.txt").T
    assert seen[:, :2] / seen[:, 2:] - origin == pytest.approx(ELSEWHERE, abs=1e-3)


def test_the_pair_that_is_a_little_off_has_the_largest_residual():
    pairs = PAIRS.copy()
    pairs[4, 2] += 0.15
    metres, pixels = pedcast.calibrate(points=pairs).residuals.T
    assert pixels.argmax() == 4
    assert 0.07 < metres[4] < 0.15


def test_the_stated_error_grows_as_the_points_huddle():
    near = 10 + (GROUND - 10) / 4
    huddled = pedcast.calibrate(points=np.column_stack([View().ground_pixels(near), near]))
    assert huddled.error > 3 * pedcast.calibrate(points=PAIRS).error


@pytest.mark.parametrize(
    ("names", "order", "options"),
    [
        ("u v x y", [0, 1, 2, 3], {"header": False}),
        ("u v x y", [0, 1, 2, 3], {"sep": ";", "decimal": ",", "encoding": "utf-8-sig"}),
        ("x y X Y", [0, 1, 2, 3], {"index": True}),
        ("x y u v", [2, 3, 0, 1], {}),
        ("world_x world_y pixel_x pixel_y", [2, 3, 0, 1], {"sep": "\t"}),
        ("row col x_m y_m", [1, 0, 2, 3], {}),
        ("x_px y_px east north", [0, 1, 2, 3], {}),
    ],
)
def test_a_file_is_read_as_people_save_it(names, order, options, tmp_path):
    pd.DataFrame(PAIRS[:, order], columns=names.split()).to_csv(tmp_path / "pairs.csv", **{"index": False} | options)
    assert placed(pedcast.calibrate(points=tmp_path / "pairs.csv")) == pytest.approx(ELSEWHERE, abs=1e-6)


def changed(row, column, value):
    pairs = PAIRS.copy()
    pairs[row, column] = value
    return pairs


LINE = np.array([[5, 5], [7, 7], [9, 9], [11, 11], [14, 5.0]])


@pytest.mark.parametrize(
    ("pairs", "message"),
    [
        (PAIRS[:3], "at least 4"),
        (PAIRS[:, :3], "3 columns"),
        (PAIRS[[0, 1, 2, 2]], "some are the same"),
        (np.column_stack([View().ground_pixels(LINE), LINE])[:4], "in a line"),
        (np.column_stack([View().ground_pixels(LINE), LINE]), "all but one"),
        (np.column_stack([PAIRS[:4, :2], GROUND[[0, 1, 3, 2]]]), "beside its own position"),
        (changed(5, 3, 14), "row 6: this pair disagrees"),
        (changed(2, 0, np.nan), "row 3: not four ordinary numbers"),
        (PAIRS[:, [2, 3, 0, 1]], "swapped"),
        (PAIRS * [1, 1, 1000, 1000], "another unit"),
        (PAIRS * [1, 1, 1e-5, 1e-5] + [0, 0, 9.9, 53.5], "degrees of latitude"),
    ],
)
def test_pairs_that_cannot_fix_a_homography_are_refused(pairs, message):
    with pytest.raises(pedcast.UserError, match=message):
        pedcast.calibrate(points=pairs)
