#!/usr/bin/env python3
"""unet.py's network through ONNX Runtime and OpenVINO: unet_runtimes.py IMAGE

Each runtime is tried with all cores on one section and with a section for each core, and OpenVINO uses bfloat16 where
the processor has it. OpenVINO also runs the network in 8 bits, as NNCF quantises it.
Prints each one's best rate, without start-up and file I/O. The weights don't affect the rate.
"""

import contextlib
import io
import json
import os
import sys
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import numpy as np
import torch
from unet import UNet, standardise

# All would otherwise report their use over the network. OpenVINO does so from its converter.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
sys.modules["openvino.tools.ovc"] = None  # type: ignore[assignment]
sys.modules["openvino_telemetry"] = None  # type: ignore[assignment]

import nncf  # noqa: E402
import onnxruntime  # noqa: E402
import openvino  # noqa: E402

Predictor = Callable[[np.ndarray], list[np.ndarray]]
CORES = len(os.sched_getaffinity(0))


def through_onnx_runtime(model: bytes) -> Iterator[Predictor]:
    def predict(session: onnxruntime.InferenceSession, at_once: int, sections: np.ndarray) -> list[np.ndarray]:
        with ThreadPoolExecutor(at_once) as pool:
            return list(pool.map(lambda section: session.run(None, {"image": section})[0], sections))

    for at_once in {1, CORES}:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = CORES // at_once
        yield partial(predict, onnxruntime.InferenceSession(model, options), at_once)


def through_openvino(model: bytes, examples: np.ndarray | None = None) -> Iterator[Predictor]:
    """With `examples`, in 8 bits."""

    def predict(queue: openvino.AsyncInferQueue, sections: np.ndarray) -> list[np.ndarray]:
        results = {}
        queue.set_callback(lambda request, i: results.update({i: request.get_output_tensor().data.copy()}))
        for i, section in enumerate(sections):
            queue.start_async(section, i, share_inputs=True)
        queue.wait_all()
        return [results[i] for i in range(len(sections))]

    core = openvino.Core()
    network = core.read_model(model)
    if examples is not None:
        with contextlib.redirect_stdout(sys.stderr):
            network = nncf.quantize(network, nncf.Dataset(examples), subset_size=len(examples))
    for streams in {1, CORES}:
        settings = {"NUM_STREAMS": streams, "INFERENCE_NUM_THREADS": CORES}
        yield partial(predict, openvino.AsyncInferQueue(core.compile_model(network, "CPU", settings)))


def best_rate(predictors: Iterator[Predictor], sections: np.ndarray, expected: np.ndarray) -> float:
    rates = []
    for predict in predictors:
        for _ in range(3):
            start = time.perf_counter()
            found = predict(sections)
            rates.append(sections.size / (time.perf_counter() - start) / 1e6)
            np.testing.assert_allclose(found[0], expected, atol=0.02)
    return round(max(rates), 3)


def main(image: str) -> None:
    torch.manual_seed(0)
    net = torch.nn.Sequential(UNet(8), torch.nn.Sigmoid()).eval()
    sections = standardise(image)[:, None, None]
    with torch.no_grad():
        expected = net(sections[0]).numpy()
    exported = io.BytesIO()
    torch.onnx.export(net, (sections[0],), exported, input_names=["image"], dynamo=False)  # Folds the batch norms.
    runtimes: dict[str, Callable[[bytes], Iterator[Predictor]]] = {
        "ONNX Runtime": through_onnx_runtime,
        "OpenVINO": through_openvino,
    }
    runtimes["OpenVINO in 8 bits"] = partial(through_openvino, examples=sections[:2].numpy())
    rates = {name: best_rate(run(exported.getvalue()), sections.numpy(), expected) for name, run in runtimes.items()}
    print(json.dumps(rates))


if __name__ == "__main__":
    main(*sys.argv[1:])
