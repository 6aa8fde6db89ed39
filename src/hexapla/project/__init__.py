"""Keeping all the files of a repository translated: `[project]` in hexapla.toml, the lock file, and `sync`."""
