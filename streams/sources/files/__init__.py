"""Files as people save them, read as records. `reader.open_file` is the way in."""
