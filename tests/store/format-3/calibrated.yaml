plugins: [own.py]
load: {use: csv, path: orders.csv, label: size, features: [price, town]}
split: {test: 12}
transform: [impute, standardize]
train: [{use: dual, kernel: {use: cauchy, width: 0.5}, max_epochs: 2}, {use: multiclass, max_epochs: 5}]
calibrate: true
