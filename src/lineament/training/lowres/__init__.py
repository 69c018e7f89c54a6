"""Adapt SFace's trunk to poor faces, within SFace's own embedding space."""
