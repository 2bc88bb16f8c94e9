load: {use: csv, path: orders.csv, label: returned, ignore: [size], lists: [extras]}
split: {test: 12}
transform: [{use: calendar, columns: [ordered], parts: [weekday]}, {use: words, columns: [note]}, impute, minmax]
train: {use: averaged, max_epochs: 5}
