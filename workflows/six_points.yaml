# Six points that a line can just separate, small enough to check by hand.
#
#   plaflow run workflows/six_points.yaml

load:
  use: inline
  rows:              # two features, then the label
    - [1, 4, 1]
    - [2, 3, 1]
    - [-2, 3, 1]
    - [-2, 2, -1]
    - [0, 1, -1]
    - [1, 2, -1]

train:
  - {use: pla, init: ones}      # 77 updates, to the weights (1, 7) and the bias -16
  - {use: pocket, init: ones, max_steps: 100000, keep: last}
  - dual                        # starts from zero: 74 updates, to the same weights

report:
  - metrics
  - playback
  - boundary
  - {use: steps, format: pdf, slides: 2}    # slides for a class, with each update's sum: steps-pla.pdf
