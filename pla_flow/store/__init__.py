"""Run folders, manifests and model files."""
