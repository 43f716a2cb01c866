"""Calibrating a fixed camera: the homography from its pixels to metres on the ground."""
