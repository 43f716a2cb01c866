"""Metrics, the leaderboard and plots."""
