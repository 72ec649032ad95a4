"""All fitting: recipes, the gradient loop, checkpoints and the runner of independent jobs."""
