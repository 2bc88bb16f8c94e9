# Only 3 features matter. As others are added, the perceptron's mistakes grow much faster than Winnow's.
#
#   plaflow run workflows/winnow.yaml

load: {use: hyperplane, n: 3000, relevant: 3, margin: 0.1}
split: {test: 1000}

train:
  - pla
  - {use: winnow, eta: 0.5}

sweep:
  load.dimensions: [10, 100, 1000]

report: [metrics, comparison]
