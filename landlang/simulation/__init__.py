"""The yearly loop of the cellular automaton."""
