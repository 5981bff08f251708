"""What may leave the store leaves here: old rows to an archive, and words by redaction."""
