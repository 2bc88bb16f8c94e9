# A trainer of your own, in centroid.py. It knows only two classes, and gets the rest for nothing:
# one-vs-rest, the split, scores, a saved model and a picture.
#
#   plaflow run workflows/centroid.yaml --set train.centroid.shift=0.6

plugins: [centroid.py]

load: {use: iris, features: [petal_length, petal_width]}
split: {test: 0.3}
transform: standardize
train: [centroid, averaged]
report: [metrics, boundary]
