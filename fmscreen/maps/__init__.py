"""Feature maps, their axes, and the sources that give values on them."""
