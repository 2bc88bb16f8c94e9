load: {use: conll, path: names.conll}
split: {test: 0.3}
transform: window
train: {use: structured, max_epochs: 3}
