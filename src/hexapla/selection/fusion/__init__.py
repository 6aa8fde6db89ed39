"""Fusion: taking each sentence of a paragraph from the candidate that translated it best.

`text/pieces.py` cuts the candidates, the consensus scores the pieces, `search` finds the best text, and `cohesion`
says which candidates' sentences do not go together.
"""
