plugins: [own.py]
load: {use: csv, path: mixed.csv}
split: {test: 6}
transform: [impute, minmax, clip, standardize]
train:
  - {use: pla, max_epochs: 5}
  - {use: multiclass, max_epochs: 5}
  - {use: dual, kernel: poly, max_epochs: 2}
  - {use: voted, max_epochs: 1}
  - means
