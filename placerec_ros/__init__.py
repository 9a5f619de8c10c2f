"""Place recognition for mobile robots, from one ordinary camera."""
