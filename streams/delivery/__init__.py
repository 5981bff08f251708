"""Pages to programs and messages to people are sent from here, each destination on its own."""
