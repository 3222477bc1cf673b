"""The real client, for a human who plays or watches, and the art that it draws."""
