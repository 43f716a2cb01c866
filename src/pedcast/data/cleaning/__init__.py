"""From a tracker's raw samples to tracks that a model can trust, using nothing that comes later.

- `jumps` sets wild points aside, and starts a new track where an id jumps to someone else.
- `noise` measures each person's position noise, which sets both the limit on a jump and the smoothing.
- `view_edge` tells who has left the view from who is only occluded.
- `cleaner` runs these on a whole file or frame by frame, with the same result.
- `smoothing` fits each window's history to all of its samples.
"""
