"""A trial of Situate on a plant's own history, and its report."""
