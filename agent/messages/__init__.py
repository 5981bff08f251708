"""What people and programs are told, when, and in which words. Every rule is a pure function."""
