"""Checks that keep a broken candidate from winning. Each gives a flag, and `checks.flags_of` runs them all."""
