name: plain
seed: 0
base: /project
plugins: [own.py]
load:
  use: csv
  positive: a
  many_classes: false
  path: mixed.csv
  ignore: []
  text: []
  missing: []
  drop_missing: false
  skip_rows: 0
  skip_lines: []
  last_row_is_data: false
split: {test: 6}
transform:
- {use: impute, strategy: mean}
train:
- {use: averaged, eta: 1.0, init: zeros, x0: 1.0, order: shuffle, tie: mistake, margin: 0.0,
  max_epochs: 5, early_stopping: false}
- {use: pocket, eta: 1.0, init: zeros, x0: 1.0, order: random, tie: mistake, margin: 0.0,
  max_updates: 30, early_stopping: false, keep: first, ratchet: false}
- {use: voted, eta: 1.0, init: zeros, x0: 1.0, order: shuffle, tie: mistake, margin: 0.0,
  max_epochs: 1, early_stopping: false}
- {use: means}
report:
- {use: metrics}
