"""JSON as trackers write it gives the table that CSV would."""

import json

import pandas as pd
import pytest

from pedcast import UserError, read_tracks

ROWS = [{"id": p, "time": k / 8, "x": k / 8, "y": 2 * p} for k in range(1500) for p in range(2)]


@pytest.mark.parametrize("indent", [None, 4])
def test_an_array_of_objects_is_a_table(read, indent):
    text = json.dumps(ROWS, indent=indent)
    pd.testing.assert_frame_equal(read(text).table, read_tracks(pd.DataFrame(ROWS)).table)
    with pytest.raises(UserError, match="not whole JSON"):
        read(text[:-30])


def test_a_saved_stream_of_whole_frames_is_a_table(read):
    frames = [{"time": k / 8, "detections": [{"id": p, "x": k / 8, "y": 2 * p} for p in range(2)]} for k in range(1500)]
    tracks = read("\n".join(map(json.dumps, [{"time": -1, "detections": []}, *frames])))
    pd.testing.assert_frame_equal(tracks.table, read_tracks(pd.DataFrame(ROWS)).table)
    assert tracks.where([0, 1500]) == "line 2"
