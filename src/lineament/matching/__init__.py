"""Verdicts, templates, explanations and the scores of descriptions."""
