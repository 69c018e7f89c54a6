"""The SQL that reads and changes a gallery, by subject."""
