"""From a Workflow to trials, results and a stored run."""
