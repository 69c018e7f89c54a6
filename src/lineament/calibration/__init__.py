"""A calibration: its record, how it is applied, and how it is fitted."""
