"""Readers and writers of corpora, judgments, glossaries and tables. Documents to translate are in `localisation`."""
