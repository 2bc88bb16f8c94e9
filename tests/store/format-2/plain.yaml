plugins: [own.py]
load: {use: csv, path: mixed.csv, positive: a}
split: {test: 6}
transform: impute
train: [{use: averaged, max_epochs: 5}, {use: pocket, max_updates: 30}, {use: voted, max_epochs: 1}, means]
