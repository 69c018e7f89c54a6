"""A scan: plan what to do with each file, analyse it with no database, and commit."""
