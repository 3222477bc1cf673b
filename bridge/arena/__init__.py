"""The dodge arena: one set of rules, above the physics of the mock or of Quake II."""
