"""Search the enrolled faces, in memory or in PostgreSQL."""
