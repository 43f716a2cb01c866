"""The stream on the real supervision and trackers packages."""

import numpy as np
import pytest
import supervision as sv
from simulated_camera import FPS, View

import pedcast

# It imports OpenCV, which fails on a server that lacks libGL.
trackers = pytest.importorskip("trackers", exc_type=ImportError)

VIEW = View()
TRANSFORM = pedcast.GroundTransform("px", homography=VIEW.homography())


def positions(time):
    """Two people and a car, in metres."""
    return np.array([[6 + 1.2 * time, 6], [14, 12 - 1.0 * time], [2 + 3 * time, 18]])


def detected(time, **fields):
    feet = VIEW.ground_pixels(positions(time))
    return sv.Detections(np.tile(feet, 2) - [25, 100, -25, 0], confidence=np.full(3, 0.9), **fields)


def stream(**options):
    return pedcast.Stream("constant-velocity", transform=TRANSFORM, **options)


@pytest.mark.parametrize("tracker", ["ByteTrackTracker", "SORTTracker", "OCSORTTracker"])
def test_a_trackers_output_is_forecast_as_it_comes(tracker):
    tracker, live = getattr(trackers, tracker)(frame_rate=FPS), stream()
    labels = {"class_id": np.array([0, 0, 2]), "data": {"class_name": np.array(["person", "person", "car"])}}
    assert len(live.update(-0.1, tracker.update(sv.Detections.empty()))) == 0
    counts = []
    for frame in range(31):
        forecasts = live.update(frame / FPS, tracker.update(detected(frame / FPS, **labels)))
        counts.append(len(forecasts))
    assert (counts[0], counts[-1]) == (0, 2)  # at first, nobody's track is confirmed
    ends = sorted(forecasts.forecast.best[:, -1].tolist())
    assert np.array(ends) == pytest.approx(positions(3 + 4.8)[[1, 0]], abs=0.05)


def test_class_numbers_are_explained_by_kinds_which_comes_before_names():
    fields = {"tracker_id": np.array([4, -1, 6]), "class_id": np.array([0, 0, 2])}
    assert stream(kinds="0=pedestrian,2=vehicle").update(0, detected(0, **fields)).ids.tolist() == ["4"]
    named = detected(0, **fields, data={"class_name": np.array(["person", "person", "car"])})
    assert stream(kinds="2=pedestrian").update(0, named).ids.tolist() == ["4", "6"]
    with pytest.raises(pedcast.UserError, match="classes that nothing explains"):
        stream().update(0, detected(0, **fields))


def test_detections_without_a_tracker_or_a_way_to_metres_are_refused():
    with pytest.raises(pedcast.UserError, match="through a tracker"):
        stream().update(0, detected(0))
    with pytest.raises(pedcast.UserError, match="in pixels"):
        pedcast.Stream("constant-velocity").update(0, detected(0, tracker_id=np.arange(3)))
