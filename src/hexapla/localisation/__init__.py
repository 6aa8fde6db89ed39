"""Files that are translated in place, such as XLIFF and PO, and translation memories."""
