"""The track table: its schema, time, coordinates and resampling."""
