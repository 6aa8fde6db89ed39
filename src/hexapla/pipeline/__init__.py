"""The one pipeline behind corpora, files and requests. Each stage works on a batch of segments.

1. Route: the model's `Allocator` says which engines to ask, if there is a budget; otherwise all are asked.
2. Fetch: `fetching` gets their candidates through each engine's `Dispatcher`. Routing and fetching take turns.
3. Score, 4. rank and 5. edit (fuse): `model.decision.choose`.
6. Estimate: each `Choice` carries the guards' flags, which say whether it needs a person.

`Translator` runs it over live engines, and `combine` over candidates that have been fetched already.
"""
