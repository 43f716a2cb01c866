"""The one training loop, with its augmentation and checkpoints."""
