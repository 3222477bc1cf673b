"""Tasks: the rules of something to learn, and the table of their names."""
