"""Explains a recorded SARN session, as chapter 6 of Pacovský (2005) does."""
