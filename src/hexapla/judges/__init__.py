"""Judges: paid services that score a candidate with no reference."""
