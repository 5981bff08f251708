"""Episodes, upsets and news, as they are written and read."""
