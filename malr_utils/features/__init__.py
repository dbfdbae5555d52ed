"""Features from text and audio."""
