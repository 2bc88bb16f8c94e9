name: chosen
seed: 0
base: /project
load:
  use: csv
  positive: a
  many_classes: false
  ignore: []
  text: []
  numbers: []
  missing: []
  not_missing: []
  drop_missing: false
  skip_rows: 0
  skip_lines: []
  last_row_is_data: false
  path: mixed.csv
split: {test: 6}
transform:
- {use: impute, strategy: mean, flag: true}
- {use: bins, knots: 2}
- use: words
  columns: [colour]
  ngrams: 1
  min_count: 2
  value: tfidf
train:
- {use: logistic, init: zeros, x0: 1.0, order: shuffle, tie: mistake, margin: 0.0,
  max_epochs: 3, early_stopping: false, returns: average, degree: 2, gamma: 1.0, coef0: 1.0,
  eta: 0.3, l2: 1.0}
report:
- {use: metrics}
sweep:
  train.logistic.l2: [1, 10]
select: {folds: 2}
calibrate: true
threshold: f1
