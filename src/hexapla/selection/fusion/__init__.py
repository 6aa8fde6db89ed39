"""Fusion: splicing spans of other candidates into the picked one, as system combination does (MANY: Barrault, 2010).

The picked candidate is the backbone of a lattice, whose other arcs are the spans in which each donor differs from it.
A splice is taken if it raises the consensus's expected score. `fusion` runs the steps: `lattice`, `rules`, `search`.
"""
