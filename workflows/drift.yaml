# Three rules on a stream of rows. The true boundary turns at once, after row 2,000.
#
#   plaflow run workflows/drift.yaml
#   plaflow run workflows/drift.yaml --set load.drift=90     # the same turn, but slowly

load: {use: hyperplane, n: 4000, dimensions: 10, noise: 0.02, drift: {degrees: 90, at: 2000}}
test: {n: 1000}              # these rows get the boundary as it is at the end

# Each rule sees each row once, in the order of time. A shuffle would mix the rows
# from before and after the turn, so there would be no drift left to follow.
train:
  - {use: pla, order: cyclic, max_epochs: 1}
  - {use: passive_aggressive, order: cyclic, max_epochs: 1}
  - {use: logistic, order: cyclic, max_epochs: 1, returns: last}

# 20 orders. Each repeat draws a new stream, so the points come in another order while the turn
# stays at the same time. Within a repeat, all three rules get the same stream.
repeat: 20
report: [metrics, online, html]
