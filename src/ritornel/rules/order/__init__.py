"""Laws of what comes before and after what, at any distance."""
