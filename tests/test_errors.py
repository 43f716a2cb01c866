"""A Python caller's mistake is a UserError in Python's terms, and never a raw error or a wrong result."""

import numpy as np
import pytest
import shapely
from helpers import crowd

import pedcast
from pedcast import Clock, Forecaster, GroundTransform, OVDConfig, Protocol, UserError

TRACKS, MODEL, AREA = crowd(seconds=4, people=2, fps=5), "constant-velocity", shapely.box(0, 0, 9, 9)
PAIRS = [[100, 400, 0, 0], [500, 400, 4, 0], [400, 200, 4, 6], [200, 200, 0, 6]]


def forecast():
    return Forecaster.load(MODEL).predict(np.zeros((1, 8, 2)))


MISTAKES = {
    "list of recordings is empty": lambda: pedcast.score([], MODEL),
    "`models` must be a model or a list": lambda: pedcast.score(TRACKS, {"a": MODEL}),
    "`calibrate` must be True or False, not 'no'": lambda: pedcast.predict(TRACKS, MODEL, calibrate="no"),
    "`every_step` must be True or False": lambda: pedcast.predict(TRACKS, MODEL, every_step="False"),
    "read_tracks": lambda: pedcast.Tracks(TRACKS),
    "`image` must be a file's path": lambda: pedcast.plot(TRACKS, "a.png", MODEL, image=np.zeros((5, 5, 3))),
    "`calibration` must be what `calibrate` returned": lambda: pedcast.plot_grid(np.eye(3), "a.png"),
    "`path` must be a file's path": lambda: pedcast.calibrate(points=PAIRS).save(None),
    "`transform` must be a GroundTransform": lambda: pedcast.read_walls(AREA, np.eye(3)),
    "such as `tracks.transform`": lambda: pedcast.read_zones({"gate": AREA}, 0.02),
    "Points have the shape": lambda: pedcast.read_walls(AREA).walkable([[1, 2, 3]]),
    "call Forecaster.load": lambda: Forecaster("ov-modes"),
    "call Site.load": lambda: pedcast.Site("lobby.site"),
    "`protocol` must be a Protocol, not a dict": lambda: Forecaster.load(MODEL, protocol={"observed": 3}),
    "not a mask or rows": lambda: forecast().take([5]),
    "do not fit regions": lambda: forecast().region().contains(np.zeros((5, 2))),
    "paths must be a whole number": lambda: Protocol(paths=True),
    "falloff must be one of": lambda: OVDConfig(falloff="cubic"),
    "radius must be above 0": lambda: OVDConfig(radius="2"),
    "`per_second` must be": lambda: Clock("frame", 0),
    "`scale` is metres per pixel": lambda: GroundTransform("px", scale=0),
    "is for pixels": lambda: GroundTransform(scale=0.02),
    "has 4 numbers": lambda: GroundTransform("px", homography=np.eye(2)),
}


@pytest.mark.parametrize("message", MISTAKES)
def test_a_wrong_argument_is_refused_in_python_s_terms(message):
    with pytest.raises(UserError, match=message) as refusal:
        MISTAKES[message]()
    assert "--" not in str(refusal.value)


def test_a_transform_takes_its_scale_from_a_unit_of_length():
    assert GroundTransform("cm").to_metres([150, 0]).tolist() == [1.5, 0]


def test_a_protocol_takes_numpy_s_numbers_as_plain_ones():
    assert type(Protocol(observed=np.int64(9)).observed) is int
