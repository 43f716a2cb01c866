"""Pictures of scenes and forecasts, and charts of scores."""
