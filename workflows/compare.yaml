# Which trainer does best on noisy rows that it has not seen? Five folds, ten times over.
#
#   plaflow run workflows/compare.yaml      # then open report.html in the folder that it prints

load: {use: hyperplane, n: 400, dimensions: 5, noise: 0.08}
split: {folds: 5}
transform: standardize

train:
  - {use: pla, order: shuffle, max_epochs: 20}
  - {use: pocket}
  - averaged
  - voted
  - {use: rcd, max_updates: 1000, searches: 300}

sweep:
  train.pocket.max_updates: [100, 1000]    # only the pocket is run twice

repeat: 10

report: [metrics, comparison, learning_curve, html]
