"""Inline codes: the placeholders, tags and addresses that must come through translation unchanged.

`patterns` finds them in text, and `markup` in XML or HTML. `masking` hides them from engines and restores them.
`protection` does that for every text on its way to an engine, and `accelerators` handles the marks in labels.
`compare` says which ones a translation has damaged.
"""
