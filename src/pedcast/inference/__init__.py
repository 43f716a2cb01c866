"""Forecasting with a trained model: from arrays, files and live streams, to tables and ONNX."""
