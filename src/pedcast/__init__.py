"""Pedestrian trajectory forecasting."""
