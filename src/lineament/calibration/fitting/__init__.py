"""Fit a calibration to labelled faces."""
