"""The parts of the report page for someone who must decide whether, and how, to use a model."""
