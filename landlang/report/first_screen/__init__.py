"""The first screen: four questions, answered in words that need no manual."""
