"""Explains a recorded session: any controller's behaviour, and SARN from the inside too."""
