name: tagger
seed: 0
base: /project
load:
  use: conll
  many_classes: false
  path: names.conll
  ignore: []
split: {test: 0.3}
transform:
- use: window
  views: {}
  offsets: [-2, -1, 0, 1, 2]
  pairs: true
train:
- {use: structured, max_epochs: 3, order: shuffle}
report:
- {use: metrics}
