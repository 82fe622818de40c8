#!/usr/bin/env python3
"""scikit-learn's forest of 100 trees on a table: table_forest.py TRAIN TEST COLUMNS

Tables are rows of raw 32-bit floats, with the label last. Prints the test error in per cent, and the training time.
"""

import json
import sys
import time

import numpy as np
from sklearn.ensemble import RandomForestClassifier

if __name__ == "__main__":
    train, test = (np.fromfile(path, np.float32).reshape(-1, int(sys.argv[3])) for path in sys.argv[1:3])
    start = time.perf_counter()
    forest = RandomForestClassifier(100, n_jobs=-1, random_state=0).fit(train[:, :-1], train[:, -1])
    seconds = time.perf_counter() - start
    print(json.dumps({"error": 100 * (1 - forest.score(test[:, :-1], test[:, -1])), "seconds": seconds}))
