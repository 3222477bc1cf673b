"""The UT2004 package, shipped as UnrealScript source."""
