"""The most that is read, each far above real use. docs/formats.md states them."""

MAX_BYTES = 4 * 2**30
MAX_ROWS = 50_000_000
MAX_COLUMNS = 5_000  # room for an appearance embedding beside each position
MAX_CELLS = 1_000_000_000  # Parquet packs far more than this into a small file
MAX_LINE = 100_000  # characters
MAX_PEOPLE = 100_000  # in view at once
MAX_YEARS = 10  # from a recording's first row to its last
MAX_TIME = 1e11  # seconds from zero; a float still holds a time that large to 0.02 ms
MAX_COORDINATE = 1e9  # metres; map coordinates reach 2e7

# A few lines of splines can stand for any number of rows.
MAX_SPLINE_ROWS = 5_000_000
MAX_SPLINE_GAP = 15_000  # frames between two control points, which is ten minutes

MAX_SCORED_STEPS = 20_000_000  # summed over people, which is hours of work

MAX_STREAM_LINE = 2**24  # bytes
MAX_STREAM_TIMES = 200_000  # different times within the few seconds that a stream holds

MAX_GAP = 2.0  # seconds; by default a shorter gap is bridged, and a longer one starts a new track
LARGEST_MAX_GAP = 30.0  # the most that `max_gap` may be
