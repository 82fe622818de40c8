"""Models as objects, errors, progress, interruption and threads."""

import _thread
import multiprocessing
import pickle
import threading
import time
from pathlib import Path

import numpy as np
import pytest
import stackseg
from sklearn.datasets import load_iris, make_moons
from sklearn.utils.estimator_checks import check_estimator


def test_models_survive_files_and_pickles(stack, model, fit):
    for name, each in {"m.chm": model, "c.fit": fit}.items():
        each.save(name)
        for copy in (stackseg.load(name), pickle.loads(pickle.dumps(each))):
            assert type(copy) is type(each) and copy == each
            np.testing.assert_array_equal(stackseg.predict(copy, stack.image), stackseg.predict(each, stack.image))
    with pytest.raises(FileExistsError):
        fit.save("m.chm")
    assert stackseg.load("m.chm") == model
    fit.save("m.chm", overwrite=True)
    assert stackseg.load("m.chm") == fit != model


def test_damaged_and_absent_models_are_refused(model):
    Path("cut.chm").write_bytes(bytes(model)[:-9])
    with pytest.raises(stackseg.Error, match="cut.chm"):
        stackseg.load("cut.chm")
    with pytest.raises(FileNotFoundError):
        stackseg.load("absent.chm")


IMAGE = np.random.default_rng(0).random((40, 50))
THREE = (IMAGE * 3).astype(int)
MISTAKES = [
    (lambda m: stackseg.train(IMAGE, THREE), stackseg.Error, 'unlabelled="none" or unlabelled=0'),
    (lambda m: stackseg.train(IMAGE, THREE[1:]), stackseg.Error, "50×39"),
    (lambda m: stackseg.train([IMAGE], THREE), stackseg.Error, "list of 1"),
    (lambda m: stackseg.train(IMAGE, THREE, preset="slow"), stackseg.Error, "`preset` must be one of"),
    (lambda m: stackseg.train(IMAGE, THREE, stages=1.5), TypeError, "stages can't be 1.5"),
    (lambda m: stackseg.train(IMAGE, THREE, forground=1), TypeError, "'forground'"),
    (lambda m: stackseg.predict(m, "stack.tif"), TypeError, r"stackseg.read\(\)"),
    (lambda m: stackseg.predict(IMAGE, m), TypeError, "model must come from"),
    (lambda m: stackseg.predict(m, IMAGE * 1j), TypeError, "complex128"),
    (lambda m: stackseg.predict(m, IMAGE * np.nan), stackseg.Error, "NaN"),
    (lambda m: stackseg.predict(m, IMAGE[:0]), stackseg.Error, "no pixels"),
    (lambda m: stackseg.predict(m, np.zeros((2, 9, 9, 9))), stackseg.Error, "Name its axes"),
    (lambda m: stackseg.predict(m, np.tile([0.0, 1.0, 2.0], (9, 9, 1))), stackseg.Error, "3 channel"),
    (lambda m: stackseg.predict(m, IMAGE, axes="zyx"), stackseg.Error, "axes aren't 'zyx'"),
    (lambda m: stackseg.predict(m, IMAGE, mask=IMAGE[1:]), stackseg.Error, "the mask is 50×39"),
    (lambda m: stackseg.predict(m, IMAGE, "membership"), stackseg.Error, "gives probability"),
    (lambda m: stackseg.predict(m, IMAGE, dtype=float), stackseg.Error, "float32"),
    (lambda m: stackseg.predict(m, IMAGE, region=np.s_[::2]), stackseg.Error, "without steps"),
    (lambda m: stackseg.predict(m, IMAGE, region=np.s_[50:]), stackseg.Error, "no voxel"),
    (lambda m: stackseg.predict(m, IMAGE, spacing=4), TypeError, "along x, y and z"),
    (lambda m: stackseg.predict(m, IMAGE, spacing=(50, 4, 4)), stackseg.Error, "seems to run z, y, x"),
    (lambda m: stackseg.predict(m, IMAGE, spacing=(4e-6, 4e-6)), stackseg.Error, "no voxel size"),
    (lambda m: stackseg.predict(m, IMAGE, spacing=(8, 8)), stackseg.Error, "Add resample=True"),
    (lambda m: stackseg.predict(m, IMAGE, overwrite=True), TypeError, "'overwrite'"),
    (lambda m: stackseg.predict(m, IMAGE, threads=0), stackseg.Error, "`threads` must"),
    (lambda m: stackseg.predict(m, IMAGE, memory="1K"), stackseg.Error, "at least"),
    (lambda m: stackseg.cluster(IMAGE, 0), stackseg.Error, "from 2 to 64"),
    (lambda m: stackseg.cluster(IMAGE, 2, mask=IMAGE[1:]), stackseg.Error, "50×39"),
    (lambda m: stackseg.cluster(IMAGE, 2, features=""), stackseg.Error, "feature"),
    (lambda m: stackseg.cluster(IMAGE, 2, dimensions=4), stackseg.Error, "dimensions"),
    (lambda m: stackseg.texture_features(IMAGE, features=""), stackseg.Error, "feature"),
    (lambda m: stackseg.evaluate(THREE), stackseg.Error, "either probability= or labels="),
    (lambda m: stackseg.evaluate(THREE, labels=THREE[1:]), stackseg.Error, "50×39"),
]


@pytest.mark.parametrize(("mistake", "kind", "words"), MISTAKES)
def test_mistakes_are_explained(model, mistake, kind, words):
    with pytest.raises(kind, match=words):
        mistake(model)


def test_warnings_come_from_the_callers_line_and_other_notes_are_logged(stack, caplog):
    labels = (stack.classes == 2) * np.array([1, 1, 0])[:, None, None]
    with caplog.at_level("INFO", "stackseg"), pytest.warns(stackseg.ResultWarning) as warned:
        report = stackseg.train(stack.image, labels, labelled="all", stages=0).report
    assert [(str(each.message), each.filename) for each in warned] == [(text, __file__) for text in report["warnings"]]
    assert caplog.messages and set(caplog.messages) == set(report["notes"]) - set(report["warnings"])


def test_labels_of_one_section_are_placed_by_slices(stack):
    alone = stackseg.train(stack.image, (stack.classes == 2)[1:2], labelled=np.s_[1:2], stages=0)
    assert alone == stackseg.train(stack.image, stack.classes == 2, labelled="z=1", stages=0)


def test_docstrings_list_the_options():
    assert "min_gain: Stop at a stage" in stackseg.train.__doc__
    assert "select [auto, xb, vxb, none]" in stackseg.cluster.__doc__


def test_an_arrays_own_error_comes_through(model):
    class Offline:
        shape, dtype = (2, 50, 50), "uint8"

        def __getitem__(self, box):
            raise ConnectionError

    with pytest.raises(ConnectionError):
        stackseg.predict(model, Offline())


def test_progress_rises_to_one_and_can_end_the_job(stack, textures, model):
    jobs = [
        lambda progress: stackseg.predict(model, stack.image, progress=progress),
        lambda progress: stackseg.cluster(textures[0], 3, progress=progress),
        lambda progress: stackseg.train(stack.image, stack.classes, stages=0, groups=1, progress=progress),
    ]
    for job in jobs:
        heard = []
        job(heard.append)
        assert heard == sorted(heard) and heard[0] >= 0 and heard[-1] == pytest.approx(1)
        with pytest.raises(ZeroDivisionError):
            job(lambda done: 1 / 0)


def test_other_threads_run_and_ctrl_c_ends_a_job(stack):
    """No Python code runs in the job's thread meanwhile, so only the engine can release the GIL or see the signal."""
    heard = []

    def interrupt():
        while not heard:
            time.sleep(0.001)
        _thread.interrupt_main()

    threading.Thread(target=interrupt, daemon=True).start()
    with pytest.raises(KeyboardInterrupt):
        stackseg.train(stack.image, stack.classes, preset="accurate", progress=heard.append)
    assert heard[-1] < 1


@pytest.mark.filterwarnings("ignore:This process.*multi-threaded")
@pytest.mark.skipif("fork" not in multiprocessing.get_all_start_methods(), reason="needs fork")
def test_a_forked_process_can_predict(stack, model):
    expected = stackseg.predict(model, stack.image, threads=2)
    with multiprocessing.get_context("fork").Pool(1) as pool:
        result = pool.apply_async(stackseg.predict, (model, stack.image), {"threads": 2}).get(timeout=60)
    np.testing.assert_array_equal(result, expected)


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.SkipTestWarning")
def test_ldnn_is_an_estimator():
    check_estimator(stackseg.LDNNClassifier())


def test_ldnn_learns():
    table, labels = make_moons(2000, noise=0.1, random_state=0)
    assert stackseg.LDNNClassifier().fit(table[:1000], labels[:1000]).score(table[1000:], labels[1000:]) > 0.98
    iris = load_iris()
    names = iris.target_names[iris.target]
    assert stackseg.LDNNClassifier(2, 2).fit(iris.data[::2], names[::2]).score(iris.data[1::2], names[1::2]) > 0.9
