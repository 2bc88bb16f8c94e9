# The experiment of Freund and Schapire, "Large Margin Classification Using the Perceptron Algorithm" (1999):
# a kernel perceptron on handwritten digits, with three ways to turn its updates into a model.
#
# MNIST is not part of plaflow. Put its four files into a folder `mnist` beside this file, packed as they come:
#   train-images-idx3-ubyte.gz   train-labels-idx1-ubyte.gz   t10k-images-idx3-ubyte.gz   t10k-labels-idx1-ubyte.gz
#
#   plaflow run workflows/mnist.yaml      # 24 trials on 60,000 images

load: {use: idx, path: mnist/train-images-idx3-ubyte.gz, labels: mnist/train-labels-idx1-ubyte.gz}
test: {path: mnist/t10k-images-idx3-ubyte.gz, labels: mnist/t10k-labels-idx1-ubyte.gz}

train:
  use: dual
  kernel: poly           # (gamma x·z + 1)^degree
  gamma: 0.0000153787    # 1 / 255², as if each pixel went from 0 to 1
  x0: 0                  # the kernel has its own constant
  order: shuffle_once

sweep:
  train.dual.degree: [1, 2, 3, 4]
  train.dual.max_epochs: [0.1, 1]
  train.dual.returns: [last, average, vote]

report: metrics
