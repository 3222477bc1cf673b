"""From the name that a user gives to a controller that is ready to play."""
