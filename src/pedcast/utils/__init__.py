"""Small helpers that know nothing of forecasting: files, settings, Markdown tables and project paths."""
