"""Lifelong learning (Federmann, 2013): a model is trained again on more evidence, and each version is tested first."""
