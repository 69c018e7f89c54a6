"""Photos, folders, tables and XMP: what is read from files, and written beside them."""
