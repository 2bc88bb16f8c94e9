"""Decides whether rows can be separated, finds the widest margin, and checks both answers."""
