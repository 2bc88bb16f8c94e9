# No line separates the points below y = x² from those above. Three trainers try.
#
#   plaflow run workflows/parabola.yaml

seed: 2

load: {use: curve, n: 100}

train:
  - {use: pla, order: random, max_steps: 1000}    # never settles, and returns its last line
  - pocket                                        # returns the best line that it met
  - {use: dual, kernel: poly}                     # bends, and makes no errors

report: [metrics, boundary, playback]
