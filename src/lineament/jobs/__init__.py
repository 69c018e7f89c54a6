"""Long work: follow it, cancel it, and spread it over threads."""
