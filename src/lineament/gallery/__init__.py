"""Photos, faces and people: storage and search."""
