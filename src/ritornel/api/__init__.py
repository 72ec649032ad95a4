"""The public Python interface: `Model`, `train`, `load` and their relatives."""
