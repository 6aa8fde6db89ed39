"""Quality estimation: a text's quality, its risk of a major error, and its doubtful words, with no reference."""
