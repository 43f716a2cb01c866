"""Simulated tracks, for the demo, for training and for trying the commands."""
