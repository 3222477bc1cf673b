"""Making maps: the writer of .bsp files, and the floor plans that ship."""
