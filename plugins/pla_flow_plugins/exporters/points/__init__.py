"""The exporter `points`: a scorecard of whole points that a person adds up."""
