"""Watching a site: scoring forecasts as their truth arrives, and raising alarms. A file and the server share it."""
