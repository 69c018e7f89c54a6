"""Distil SFace into a model of the same embedding space: `sface-lowres`'s second trunk, or all of `builtin`."""
