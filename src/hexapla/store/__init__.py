"""What is kept in SQLite: the cache, spending and feedback."""
