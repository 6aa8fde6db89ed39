"""Paid services behind one interface, and the translation engines among them."""
