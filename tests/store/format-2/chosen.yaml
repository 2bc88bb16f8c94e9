load: {use: csv, path: mixed.csv, positive: a}
split: {test: 6}
transform: [{use: impute, flag: true}, {use: bins, knots: 2}, {use: words, columns: [colour], value: tfidf}]
train: [{use: logistic, max_epochs: 3}]
sweep: {train.logistic.l2: [1, 10]}
select: {folds: 2}
calibrate: true
threshold: f1
