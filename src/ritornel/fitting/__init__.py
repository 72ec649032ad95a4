"""What every family fits with: the gradient loop, its optimiser and checkpoints, and the runner of independent jobs."""
