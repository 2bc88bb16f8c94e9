# Train on a file of your own. For another file, `plaflow new workflow FILE` writes one like this.
#
#   plaflow run workflows/csv.yaml
#   plaflow predict runs/csv/latest workflows/exam.csv

load:
  use: csv
  path: exam.csv       # made-up rows; a path starts from this workflow's folder
  label: result        # the column to predict
  positive: pass

split: {test: 0.25}    # hold out a quarter of the rows, to measure the model fairly

transform:
  - impute             # fill empty cells with the column's mean
  - standardize        # put the columns on one scale

train: pocket          # real rows seldom separate, so keep the line with the fewest errors

report: [metrics, boundary]
