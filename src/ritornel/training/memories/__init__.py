"""The parts of the recipe for memory networks."""
