"""Formats without keys: Markdown, HTML, subtitles and DOCX.

A translated file has the same passages as its source, in the same order, which is how `sync` reads it again.
"""
