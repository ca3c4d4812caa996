"""The arguments and options of the commands, each declared once, and what they stand for in the library."""
