"""The alarm report: of a store or of files, in words, and as a page."""
