"""Boxes in any usual spelling give the feet; a headerless layout that is not MOT's is asked about."""

import numpy as np
import pandas as pd
import pytest

from pedcast import UserError, read_tracks
from pedcast.data.io.read import read_boxes

FRAME, ID = np.divmod(np.arange(120), 4)
# Four people walk 1.3 m/s at 10 fps and 0.02 m a pixel, in boxes of 30 x 80.
FEET = np.c_[300 + 200 * ID + 6.5 * FRAME, 400.0 + 100 * ID]
PARTS = {"L": FEET[:, 0] - 15, "T": FEET[:, 1] - 80, "R": FEET[:, 0] + 15, "B": FEET[:, 1], "W": 30, "H": 80}
PARTS |= {"X": FEET[:, 0], "Y": FEET[:, 1] - 40, "f": FRAME, "i": ID, "0": 0, "-": -1}
ORDER = np.lexsort((FRAME, ID))
PIXELS = {"fps": 10, "scale": 0.02}


def text(layout, header=None):
    table = pd.DataFrame({index: PARTS[part] for index, part in enumerate(layout)}, range(120))
    return table.to_csv(index=False, header=header.split(",") if header else False)


@pytest.mark.parametrize(
    ("layout", "header", "columns"),
    [
        ("LTRBif", "x_min,y_min,x_max,y_max,tracker_id,frame_index", None),
        ("fiLTRB", "frame,id,x1,y1,x2,y2", None),
        ("fiLTRB", "frame,id,x0,y0,x1,y1", None),
        ("fiLTRB", "frame,id,xtl,ytl,xbr,ybr", None),
        ("fiLTWH", "frame,id,x,y,w,h", None),
        ("ifLTWH", "id,frame,bbox_x,bbox_y,bbox_width,bbox_height", None),
        ("fiXYWH", "frame,id,cx,cy,w,h", None),
        ("fiXYWH", "frame,id,x_mid,y_mid,bw,bh", None),
        ("fiLTRB", "frame,id,x,y,x2,y2", None),
        ("fiXYWH", "Frame,Track ID,X Center,Y Center,Width,Height", None),
        ("fiXYLTRB", "frame,id,x,y,left,top,right,bottom", None),
        ("ifLTWH--", "id,frame,left,top,width,height,x,y", None),
        ("fiXYWH", "frame,id,x,y,w,h", "center_x=x,center_y=y"),
        ("fiLTRB", "frame,id,a,b,c,d", "left=a,top=b,right=c,bottom=d"),
        ("fiLTRB", None, "frame,id,left,top,right,bottom"),
        ("fi0XYWH", None, "frame,id,class,cx,cy,w,h"),
        ("fiLTWH", None, "frame,id,x,y,w,h"),
        ("fiLTWH", None, None),
    ],
)
def test_a_box_gives_the_feet_and_is_kept(read, layout, header, columns):
    tracks = read(text(layout, header), columns=columns, **PIXELS)
    np.testing.assert_allclose(tracks.table[["x", "y"]], 0.02 * FEET[ORDER])
    np.testing.assert_allclose(tracks.boxes, np.c_[tuple(PARTS[part] for part in "LTRB")][ORDER])


@pytest.mark.parametrize(
    ("layout", "header", "options", "message"),
    [
        ("fiLTRB", None, {}, "far corner.*frame,id,left,top,right,bottom"),
        ("fiLTRB", "frame,id,x,y,w,h", {}, "look like their far corner"),
        ("fi0LTWH", None, {}, "not the shape of people"),
        ("ifLTWH", None, {}, "the id seems to come before the frame"),
        ("fiLTWH", "frame,id,x1,y1,x2,y2", {}, "end before they begin"),
        ("fiLTRB", "frame,id,x,y,c,d", {"columns": "right=c"}, "only a part of a box"),
    ],
)
def test_a_layout_that_does_not_give_peoples_boxes_is_asked_about(read, layout, header, options, message):
    with pytest.raises(UserError, match=message):
        read(text(layout, header), **PIXELS, **options)


def test_naming_x_and_y_takes_that_point_as_in_a_view_from_above(read):
    tracks = read(text("fiXYWH", "frame,id,cx,cy,w,h"), columns="x=cx,y=cy", **PIXELS)
    assert tracks.table.loc[0, ["x", "y"]].tolist() == [6, 7.2]


@pytest.mark.parametrize(("size", "unit"), [(1, None), (1000, "mm")])
def test_a_bodys_size_beside_a_position_on_the_ground_is_no_box(size, unit):
    body = {"x": 2 * size, "y": 5 * size, "width": 0.5 * size, "height": 1.7 * size}
    tracks = read_tracks(pd.DataFrame({"id": [1], "time": 0} | body), unit=unit)
    assert (tracks.table.loc[0, ["x", "y"]].tolist(), tracks.boxes) == ([2, 5], None)


def test_boxes_are_read_before_any_scale_is_known(tmp_path):
    (tmp_path / "a.txt").write_text(text("fiLTWH"))
    assert read_boxes(tmp_path / "a.txt", fps=10).iloc[1].tolist() == ["0", 0.1, 291.5, 320, 321.5, 400, "pedestrian"]
    with pytest.raises(UserError, match="no boxes"):
        read_boxes(pd.DataFrame({"id": [1], "time": 0, "x": 0, "y": 0}))


def test_the_image_s_size_beside_a_position_is_no_box(read):
    rows = pd.DataFrame({"frame": FRAME, "id": ID, "x": FEET[:, 0], "y": FEET[:, 1], "width": 1920, "height": 1080})
    np.testing.assert_allclose(read(rows.to_csv(index=False), **PIXELS).table[["x", "y"]], 0.02 * FEET[ORDER])
