"""Grids of training jobs, run on local cores or a Ray cluster."""
