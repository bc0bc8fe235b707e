"""Writes a small perceptron with an open batch: breakeven time-model perceptron.onnx"""

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper

WIDTH, LAYERS = 1024, 4

random = np.random.default_rng(0)
nodes, weights = [], []
for i in range(LAYERS):
    matrix = random.standard_normal((WIDTH, WIDTH), np.float32) * (2 / WIDTH) ** 0.5
    weights.append(numpy_helper.from_array(matrix, f"w{i}"))
    nodes.append(helper.make_node("MatMul", [f"x{i}", f"w{i}"], [f"y{i}"]))
    nodes.append(helper.make_node("Relu", [f"y{i}"], [f"x{i + 1}"]))
first, last = (
    helper.make_tensor_value_info(f"x{i}", TensorProto.FLOAT, ["batch", WIDTH]) for i in (0, LAYERS)
)
graph = helper.make_graph(nodes, "perceptron", [first], [last], weights)
model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=8)
onnx.save(model, "perceptron.onnx")
