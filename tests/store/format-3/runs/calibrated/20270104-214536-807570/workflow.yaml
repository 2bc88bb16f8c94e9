name: calibrated
seed: 0
base: /project
plugins: [own.py]
load:
  use: csv
  features: [price, town]
  many_classes: false
  label: size
  ignore: []
  left_out: {}
  text: []
  numbers: []
  dates: []
  lists: []
  missing: []
  not_missing: []
  drop_missing: false
  skip_rows: 0
  skip_lines: []
  last_row_is_data: false
  path: orders.csv
split: {test: 12}
transform:
- {use: impute, strategy: mean, flag: false}
- {use: standardize}
train:
- use: dual
  init: zeros
  x0: 1.0
  order: cyclic
  tie: mistake
  margin: 0.0
  max_epochs: 2.0
  early_stopping: false
  returns: last
  kernel: {use: cauchy, width: 0.5}
  degree: 2
  gamma: 1.0
  coef0: 1.0
  eta: 1.0
- {use: multiclass, init: zeros, x0: 1.0, order: cyclic, tie: mistake, margin: 0.0,
  max_epochs: 5.0, early_stopping: false, returns: last, degree: 2, gamma: 1.0, coef0: 1.0,
  eta: 1.0, average: false}
report:
- {use: metrics}
calibrate: true
