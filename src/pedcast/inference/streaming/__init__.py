"""Forecasting live: `Stream`, and the parsing, checks and cleaning of the frames that it takes."""
