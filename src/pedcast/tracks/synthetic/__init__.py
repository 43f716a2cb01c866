"""Simulated sites and obstacles, which add variety to training. This needs shapely."""
