"""The keyword spotter."""
