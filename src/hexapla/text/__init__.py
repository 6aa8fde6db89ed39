"""Tokens, n-grams, inline codes, the language model and the parser."""
