"""Finding the controller of a memory: restarts under noise, and a choice among them with rounded actions."""
