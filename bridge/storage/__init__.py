"""What users keep on disk: brains, saved sessions and recordings."""
