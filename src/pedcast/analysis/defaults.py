"""The questions' default settings, in a module that the command line can import quickly."""

LEVEL = 0.9  # the probability of a count's interval
DISTANCE = 0.5  # metres between two pedestrians' centres, within which they are in conflict
MIN_PROBABILITY = 0.3  # of the near misses that are listed
