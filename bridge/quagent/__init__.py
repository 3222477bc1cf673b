"""The controller's side of the Quagent protocol."""
