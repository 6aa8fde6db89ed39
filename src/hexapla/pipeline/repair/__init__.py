"""Repair: a language model is shown a segment's candidates and their faults. Its answer is one more candidate."""
