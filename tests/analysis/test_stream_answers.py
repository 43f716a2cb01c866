"""The answers that a stream adds to its lines."""

import numpy as np
from shapely import box

from pedcast import Stream
from pedcast.analysis.stream_answers import zones_question


def test_zones_in_another_unit_get_one_note_and_the_stream_goes_on():
    stream, notes = Stream("constant-velocity", calibrate=False), []
    ask = zones_question(stream, {"gate": box(3000, 0, 3500, 500)}, 0.9)
    for step in range(14):
        forecasts = stream.update(0.4 * step, range(100), np.column_stack([np.full(100, 0.5 * step), np.arange(100)]))
        assert len(ask(forecasts)) == 12
        notes += forecasts.notes
    assert sum("zones lie far from everyone" in note for note in notes) == 1
