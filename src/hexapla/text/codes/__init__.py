"""Inline codes: the placeholders, tags and addresses that must come through translation unchanged.

`patterns` finds them in text, and `markup` in XML or HTML. `masking` hides them from engines and restores them.
`compare` says which ones a translation has damaged.
"""
