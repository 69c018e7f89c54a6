"""Quality, thresholds and decisions."""
