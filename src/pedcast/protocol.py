"""The shape of the forecasting task, shared by the benchmark and by users' own tracks."""

STEP = 0.4  # seconds between positions
OBSERVED = 8  # positions that a model sees, the last of them at the forecast time
HORIZON = 12  # positions that it forecasts
PATHS = 20  # alternative paths for each person
