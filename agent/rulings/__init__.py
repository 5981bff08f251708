"""People's standing answers for kinds: rulings, shelvings and defects, and what each covers."""
