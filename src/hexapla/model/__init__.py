"""The model: its file, its training, the decision that it makes, and learning more."""
