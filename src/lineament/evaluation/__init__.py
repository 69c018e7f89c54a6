"""Protocols, metrics, fitting calibrations, and reports."""
