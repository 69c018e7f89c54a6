"""Training and export of caption-guided face recognition."""
