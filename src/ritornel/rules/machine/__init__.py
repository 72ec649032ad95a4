"""Machines: a few rules over states and up to two memories, each a stack or a queue, found by annealing."""
