"""Fitting the network by gradients, in PyTorch or with the fused learner."""
