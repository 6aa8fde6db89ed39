"""Choosing among candidates: the methods that score them, the one ranking, and fusion. None reads a file.

The consensus always scores. The tournament and the human scorer are rerankers, which take its score as a feature.
"""
