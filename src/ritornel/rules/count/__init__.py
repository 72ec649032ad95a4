"""Laws of how often symbols occur: as many of one as of another, none or three."""
