name: plain
seed: 0
base: /project
load:
  use: csv
  many_classes: false
  label: returned
  ignore: [size]
  left_out: {}
  text: []
  numbers: []
  dates: []
  lists: [extras]
  missing: []
  not_missing: []
  drop_missing: false
  skip_rows: 0
  skip_lines: []
  last_row_is_data: false
  path: orders.csv
split: {test: 12}
transform:
- use: calendar
  columns: [ordered]
  parts: [weekday]
  between: []
- use: words
  columns: [note]
  ngrams: 1
  char_ngrams: 0
  min_count: 2
  value: presence
- {use: impute, strategy: mean, flag: false}
- {use: minmax}
train:
- {use: averaged, init: zeros, x0: 1.0, order: shuffle, tie: mistake, margin: 0.0,
  max_epochs: 5.0, early_stopping: false, returns: average, degree: 2, gamma: 1.0,
  coef0: 1.0, eta: 1.0}
report:
- {use: metrics}
