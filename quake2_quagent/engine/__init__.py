"""Running the engine: finding it, the shim, the sandbox, and the records that they exchange."""
