"""Metrics, confidence intervals, scores and the leaderboard."""
