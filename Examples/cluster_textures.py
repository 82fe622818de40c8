"""Segments an image by texture, without labels: features → selection → PFLICM. The twin of ClusterTextures.cxx."""

import sys

import stackseg

if len(sys.argv) != 4:
    sys.exit("Usage: python cluster_textures.py IMAGE.tif CLUSTERS LABELS.tif")
image, clusters, labels = sys.argv[1], int(sys.argv[2]), sys.argv[3]

features = stackseg.texture_features(stackseg.read(image))
selection = stackseg.select(features, clusters)
stackseg.write(labels, stackseg.cluster(None, clusters, feature_image=selection.features))

print(f"Kept {len(selection.components)} of {features.array.shape[-1]} feature components.")
