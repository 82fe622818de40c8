"""Learns membranes (label 0) from one stack and finds them in another. The twin of SegmentMembranes.cxx."""

import sys

import stackseg

if len(sys.argv) != 5:
    sys.exit("Usage: python segment_membranes.py TRAIN_IMAGE TRAIN_LABELS IMAGE PROBABILITY")
train_image, train_labels, image, probability = sys.argv[1:]

model = stackseg.train(stackseg.read(train_image), stackseg.read_labels(train_labels, train_image), foreground=0)
stackseg.write(probability, stackseg.predict(model, stackseg.read(image)))
