"""Model-written descriptions of faces, in varied wording."""
