load: {use: csv, path: rows.csv}
split: {test: 6}
transform: [impute, standardize, polynomial]
train: [pla, {use: dual, kernel: rbf}, {use: voted, max_epochs: 2}]
