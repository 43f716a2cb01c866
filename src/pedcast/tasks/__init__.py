"""What users do with their own tracks: forecast, score, draw, fine-tune, stream and export."""
