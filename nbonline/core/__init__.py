"""Losses, mirror maps, rates, the compiled loop, and the types that every layer shares."""
