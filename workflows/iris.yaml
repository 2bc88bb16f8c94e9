# Tell setosa from the other irises by two measurements, and watch the perceptron learn.
#
#   plaflow run workflows/iris.yaml
#   plaflow run workflows/iris.yaml --set load.positive=versicolor    # no line can do this one

name: iris           # the results go to runs/iris/
seed: 2              # decides which rows are held out; the same seed gives the same run

load:
  use: iris          # `plaflow plugins` lists the loaders, trainers and reporters
  features: [sepal_length, petal_length]
  positive: setosa   # against the rest

split: {test: 50}    # train on 100 rows, and test on the other 50

train:               # the textbook rule w += 0.1 (y - prediction) x
  use: pla           # `plaflow plugins pla` explains each option
  init: ones
  tie: positive      # a score of exactly 0 predicts the positive class
  eta: 0.2           # y - prediction is 2 or -2 on a mistake, so the step is 0.2
  max_epochs: 10

report:
  - playback         # a picture of nine updates: playback-pla.png
  - metrics          # the numbers: metrics.json
