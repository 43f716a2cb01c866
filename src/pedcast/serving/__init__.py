"""The HTTP server. One light process speaks HTTP, and worker processes forecast, keep the sites and talk to MLflow."""
