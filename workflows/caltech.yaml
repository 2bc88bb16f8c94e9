# Homework 1 of Caltech's Learning From Data: how many updates does the perceptron need on 10 and on
# 100 points, and how often is it then wrong on new ones? Expect about 10 and 0.11, then 110 and 0.013.
#
#   plaflow run workflows/caltech.yaml

load:
  use: line
  domain: [-1, 1]
  through: two_points        # the true line goes through two random points

split: {test: 1000, stratify: false}

train: {use: pla, order: random, max_epochs: 1000000}

sweep:
  load.n: [1010, 1100]       # 10 or 100 points to train on, and 1,000 to test on

repeat: 2000                 # each repeat draws a new line and new points
