"""Installs the UnrealScript package into a UT2004 folder, and runs its dedicated server."""
