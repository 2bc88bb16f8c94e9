"""What the trainers that walk over the rows share: options, state, and the driver of the loop."""
