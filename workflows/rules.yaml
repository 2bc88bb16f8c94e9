# The rules side by side, on two clouds that overlap.
#
#   plaflow run workflows/rules.yaml

load: {use: blobs, n: 400, centres: [[-1, -1], [1, 1]]}
split: {test: 0.5}

train:
  - {use: pla, max_epochs: 20}
  - averaged
  - passive_aggressive
  - adaline
  - pegasos
  - logistic
  - least_squares

repeat: 20                   # each repeat draws new points
report: [metrics, comparison]
