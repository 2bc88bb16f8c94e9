name: scaled
seed: 0
base: /project
plugins: [own.py]
load:
  use: csv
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
- {use: minmax}
- {use: clip}
- {use: standardize}
train:
- {use: pla, eta: 1.0, init: zeros, x0: 1.0, order: cyclic, tie: mistake, margin: 0.0,
  max_epochs: 5, early_stopping: false}
- {use: multiclass, eta: 1.0, init: zeros, x0: 1.0, order: cyclic, tie: mistake, margin: 0.0,
  max_epochs: 5, early_stopping: false, average: false}
- {use: dual, eta: 1.0, init: zeros, x0: 1.0, order: cyclic, tie: mistake, margin: 0.0,
  max_epochs: 2, early_stopping: false, kernel: poly, degree: 2, gamma: 1.0, coef0: 1.0}
- {use: voted, eta: 1.0, init: zeros, x0: 1.0, order: shuffle, tie: mistake, margin: 0.0,
  max_epochs: 1, early_stopping: false}
- {use: means}
report:
- {use: metrics}
