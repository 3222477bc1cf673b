"""The Quake II side: engine launcher, level generator, floor plans and the Quagent host."""
