import json
import pickle
from pathlib import Path

import numpy as np
import onnx
import pytest
from onnx import numpy_helper, parser

from controllers import ControllerError, Problem, Spec
from tests.bridge.daemon.support import session
from tests.support import listening, tickbridge

BOUNDS = (-1,) * 4, (1,) * 4
SEEN = np.array([[0.0, 1, 0.5, 2], [1, 0, 0.25, -0.5]])


@pytest.fixture(autouse=True)
def _in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def model(body="y = Identity(x)", inputs="float[N, 4] x", output="float", **weights):
    made = parser.parse_model(f"""
        <ir_version: 8, opset_import: ["": 17, "com.microsoft": 1]>
        policy ({inputs}) => ({output}[] y) {{ {body} }}""")
    made.graph.initializer.extend(
        numpy_helper.from_array(np.array(array, np.float32), name)
        for name, array in weights.items()
    )
    return made


def actions(made, problem, seen=SEEN):
    onnx.save(made, "a, b.onnx")
    policy = Spec.parse("a, b.onnx").build(problem, [0, 1])
    return policy.act(seen, np.zeros(2), policy.actions, np.zeros(2, int)).tolist()


@pytest.mark.parametrize(
    ("problem", "expected"),
    [
        (Problem(*BOUNDS, 4), [3, 0]),
        (Problem(*BOUNDS, (2, 2)), [[1, 1], [0, 0]]),
        (Problem(*BOUNDS, 2, continuous=2), [[1, 0.5, 1], [0, 0.25, -0.5]]),
        (Problem(*BOUNDS, continuous=4), SEEN.clip(-1, 1).tolist()),
        (Problem(*BOUNDS, (2, 2), continuous=2), SEEN.clip(-1, 1).tolist()),
    ],
)
@pytest.mark.parametrize(("kind", "rows"), [("float", "N"), ("double", 1)])
def test_the_output_holds_scores_or_the_parts_themselves(problem, expected, kind, rows):
    assert actions(model(inputs=f"{kind}[{rows}, 4] x", output=kind), problem) == expected


def test_the_output_may_be_an_index():
    index = model("y = ArgMax <axis = 1, keepdims = 0> (x)", output="int64")
    assert actions(index, Problem(*BOUNDS, 5)) == [3, 0]
    with pytest.raises(ControllerError, match="a whole number from 0 to 2"):
        actions(index, Problem(*BOUNDS, 3))


@pytest.mark.parametrize(
    ("made", "cause"),
    [
        (model(inputs="float[N, 5] x"), "takes 5 inputs, and this task has 4"),
        (model(inputs="float[N, 4] x, float[N] state"), "must have one input.*'state'"),
        (model(inputs="float[8, 4] x"), r"must have one input.*\[8, 4\]"),
        (model(inputs="int64[N, 4] x", output="int64"), "must have one input, of floats"),
        (model("y = Concat <axis = 1> (x, x)"), "has 8 number.* needs 1 .* or 4"),
        (model("y = Div(x, x)"), "gave.*nan"),
        (model("y = RandomNormalLike(x)"), "deterministic"),
        (model("y = com.microsoft.Gelu(x)"), "standard operators"),
        (model("y = RunPython(x)"), "not a model that onnxruntime can run"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_model_that_breaks_the_contract_is_refused(made, cause):
    with pytest.raises(ControllerError, match=cause):
        actions(made, Problem(*BOUNDS, 4))


@pytest.mark.parametrize("in_a_node", [False, True])
def test_no_other_file_is_read(in_a_node):
    made = model("y = Add(x, w)", w=[0, 0, 9, 0])
    if in_a_node:
        constant = onnx.helper.make_node("Constant", [], ["w"], value=made.graph.initializer.pop())
        made.graph.node.insert(0, constant)
    assert actions(made, Problem(*BOUNDS, 4)) == [2, 2]
    onnx.save(
        made, "two.onnx", save_as_external_data=True, size_threshold=0, convert_attribute=True
    )
    with pytest.raises(ControllerError, match="external_data=False"):
        Spec("two.onnx").check()


class Mkdir:
    def __reduce__(self):
        return Path.mkdir, (Path("unpickled"),)


@pytest.mark.parametrize("data", [None, b"", pickle.dumps(Mkdir())])
def test_what_is_no_model_is_refused_at_once_and_never_run(data):
    if data is not None:
        Path("x.onnx").write_bytes(data)
    with pytest.raises(ControllerError, match=r"no file x\.onnx|x\.onnx is not a model"):
        Spec("x.onnx").check()
    assert not Path("unpickled").exists()


def test_run_and_serve_play_it():
    weights = np.zeros((4, 3))
    weights[0, 1] = 1  # right while a rocket flies, as `strafe` does
    onnx.save(model("y = MatMul(x, w)", w=weights), "p.onnx")
    both = "--controller", "p.onnx", "--controller", "strafe"
    ours, strafe = json.loads(
        tickbridge("run", *both, "--runs", 2, "--no-baselines", "--json").stdout
    )
    assert (ours["controller"], ours["overall"]) == ("p.onnx", strafe["overall"])
    replies = []
    for name in both[1::2]:
        with listening("serve", "--controller", name) as (_, port):
            replies.append(session(port, 0, 40, seed=1))
    assert replies[0] == replies[1]
