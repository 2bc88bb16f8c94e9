"""The one training loop, and the arrays that it works on."""
