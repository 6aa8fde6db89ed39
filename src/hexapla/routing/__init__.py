"""Which engines to ask.

The `router` ranks them from the source alone. Under a `budget`, the `policy` decides from the answers so far whether
another call is worth its cost.
"""
