name: paired
seed: 0
base: /project
load:
  use: csv
  features: [price, town, member, extras]
  many_classes: false
  label: returned
  ignore: []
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
train:
- use: additive
  pairs:
  - [town, member]
  monotone: {}
report:
- {use: metrics}
