"""Tracks to model input: windows, neighbour graphs, site memory and packed batches."""
