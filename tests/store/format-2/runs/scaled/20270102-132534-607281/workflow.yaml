name: scaled
seed: 0
base: /project
plugins: [own.py]
load:
  use: csv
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
- {use: impute, strategy: mean, flag: false}
- {use: minmax}
- {use: clip}
- {use: standardize}
train:
- {use: pla, init: zeros, x0: 1.0, order: cyclic, tie: mistake, margin: 0.0, max_epochs: 5,
  early_stopping: false, returns: last, degree: 2, gamma: 1.0, coef0: 1.0, eta: 1.0}
- {use: multiclass, init: zeros, x0: 1.0, order: cyclic, tie: mistake, margin: 0.0,
  max_epochs: 5, early_stopping: false, returns: last, degree: 2, gamma: 1.0, coef0: 1.0,
  eta: 1.0, average: false}
- {use: dual, init: zeros, x0: 1.0, order: cyclic, tie: mistake, margin: 0.0, max_epochs: 2,
  early_stopping: false, returns: last, kernel: poly, degree: 2, gamma: 1.0, coef0: 1.0,
  eta: 1.0}
- {use: voted, init: zeros, x0: 1.0, order: shuffle, tie: mistake, margin: 0.0, max_epochs: 1,
  early_stopping: false, returns: vote, degree: 2, gamma: 1.0, coef0: 1.0, eta: 1.0}
- {use: means}
report:
- {use: metrics}
