"""Monolingual formats: one file holds the source language, and another each translation. See `base`."""
