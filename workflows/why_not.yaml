# Why does it not converge? Get a proof either way.
#
#   plaflow run workflows/why_not.yaml

load: iris         # three classes, so each is trained against the rest
train: pla

report:
  - metrics
  - separability   # setosa: the most updates that it can need. The others: a few rows that rule it out.
