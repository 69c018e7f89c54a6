"""Caption-guided face recognition (Hasan and Nasrabadi 2023)."""
