load: {use: csv, path: orders.csv, label: returned, features: [price, town, member, extras], lists: [extras]}
split: {test: 12}
train: {use: additive, pairs: [[town, member]]}
