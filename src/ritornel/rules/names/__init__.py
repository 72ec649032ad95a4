"""Laws that each name keeps on its own: opened, then used, then closed."""
