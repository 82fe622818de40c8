import numpy as np
import pytest
import stackseg
from stackseg.napari._painted import PaintedLabels


def random_index(random, shape):
    def part(length):
        start, stop = random.integers(-length - 3, length + 3, 2).tolist()
        return slice(start, stop, int(random.choice([1, 1, 3, -2]))) if random.random() < 0.7 else start % length

    return tuple(part(length) for length in shape[: random.integers(1, len(shape) + 1)])


@pytest.mark.parametrize("shape", [(1, 1), (130, 257), (3, 129, 200)])
def test_it_reads_and_writes_as_numpy_does_and_keeps_only_painted_tiles(shape):
    random = np.random.default_rng(0)
    labels, plain = PaintedLabels(shape), np.zeros(shape, np.uint8)
    for _ in range(200):
        index, earlier, version = random_index(random, shape), plain.copy(), labels.version
        labels[index] = plain[index] = random.integers(0, 3, plain[index].shape) * (random.random() < 0.7)
        assert (labels.version != version) == (earlier != plain).any()
        index = random_index(random, shape)
        assert np.array_equal(labels[index], plain[index]) and labels.values() == set(np.unique(plain)) - {0}
    labels[...] = 0
    assert not labels.tiles


@pytest.mark.parametrize(
    ("values", "names", "expected"),
    [
        ((0, 255), ("", ""), {1: "Class 0", 2: "Class 255", 5: "Glia"}),
        ((2, 7), ("", ""), {1: "Background", 2: "Class 2", 5: "Glia", 7: "Class 7"}),
        ((1, 5), ("Glia", "Axon"), {1: "Background", 2: "Foreground", 3: "Axon", 5: "Glia"}),
    ],
)
def test_a_models_classes_join_the_painted_ones_by_name_and_else_by_value(values, names, expected):
    labels = np.repeat(values, 800).reshape(40, 40).astype(np.uint8)
    image = np.random.default_rng(0).normal(50.0 * (labels == values[0]), 10)
    named = stackseg.Image(
        labels, segments=[stackseg.Segment(*each) for each in zip(values, names, strict=True) if each[1]]
    )
    model = stackseg.train(image, named, stages=0, levels=1)
    painted = [stackseg.Segment(1, "Background"), stackseg.Segment(2, "Foreground"), stackseg.Segment(5, "Glia")]
    assert {value: name for value, name, _ in model._engine.join_classes(painted)} == expected
