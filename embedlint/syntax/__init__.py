"""Text to located trees."""
