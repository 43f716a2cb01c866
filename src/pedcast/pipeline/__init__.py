"""The stages that DVC runs, and their parameters."""
