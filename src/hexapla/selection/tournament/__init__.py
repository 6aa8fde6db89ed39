"""Pairwise reranking: a classifier compares every two candidates, and the one with most wins is chosen.

Federmann (2013), "Multi-Engine Machine Translation as a Lifelong Machine Learning Problem".
"""
