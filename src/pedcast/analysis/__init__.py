"""Questions put to the forecasts of a recording or a stream: counts in zones, and near misses."""
