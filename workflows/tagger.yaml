# Five sentences in which `fish`, `swim` and `ducks` are both nouns and verbs. The word alone cannot tell which.
# The model learns it from the label before: a noun follows DET, and a verb follows PRON or NOUN.
#
#   plaflow run workflows/tagger.yaml
#   plaflow explain runs/tagger/latest

load: {use: conll, path: tagger.conll}

# To keep the weights few, there is no `transform: window` here. Each token's only feature is its word.
train: {use: structured, order: cyclic}
