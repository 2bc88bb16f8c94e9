# XOR: the perceptron goes round in a circle, no line can do better, and a kernel solves it.
#
#   plaflow run workflows/xor.yaml

load:
  use: inline
  columns: [a, b, xor]
  rows: [[0, 0, -1], [0, 1, 1], [1, 0, 1], [1, 1, -1]]

train:
  - {use: pla, max_epochs: 10}    # the run says that it cycles, and after how many updates
  - {use: dual, kernel: poly}

report: [metrics, boundary, separability]
