"""Who each unnamed face could be, from what its collection teaches: its faces, its names and its dates."""
