"""Train a backbone and a head to tell people apart, as AFRN does."""
