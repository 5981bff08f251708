"""Each thing that a user can do or ask, once, for the command line, the API and the console."""
