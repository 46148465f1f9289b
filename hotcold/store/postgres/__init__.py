"""What differs when the store is in PostgreSQL. Part of the `postgres` extra."""
