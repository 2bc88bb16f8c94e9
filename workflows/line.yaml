# Learn a random line from 100 random points, and compare what was learned with the truth.
#
#   plaflow run workflows/line.yaml
#   plaflow run workflows/line.yaml --set repeat=500    # how often are 1,000 steps enough?

seed: 1

load: {use: line, n: 100}    # points in the unit square, +1 below the line

train:
  use: pla
  order: random              # each step looks at one row, picked at random
  max_steps: 1000

report: [metrics, boundary, playback]    # the true line is grey
