"""Consistency within a document or project: a pass over choices that were each made alone."""
