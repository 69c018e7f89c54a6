"""Tune a face detector."""
