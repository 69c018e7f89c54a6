"""Record each change to a gallery, and undo it."""
