"""Every simulated kind of damage."""
