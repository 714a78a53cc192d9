"""The reader, on generated code that is written here to have one kind of statement."""

import textwrap

import pytest
from other_compilers import TRACE_NAME, trace_with_code

MODULE = """
# AOT ID: ['0_inference']
cpp_fused_0 = async_compile.cpp_pybinding(['float*'], 'void kernel();')
cpp_fused__assert_async_1 = async_compile.cpp_pybinding(['float*'], 'void kernel();')
{functions}
def call(args):
    arg0_1, s0 = args
    args.clear()
{statements}
    return (arg0_1, )

def get_args():
    arg0_1 = rand_strided((1, ), (1, ), device='cpu', dtype=torch.uint8)
    s0 = 7
"""


def new(name, size):
    return f"{name} = empty_strided_cpu(({size}, ), (1, ), torch.uint8); cpp_fused_0({name})"


def write(headroom, *statements, functions=""):
    body = textwrap.indent("\n".join(statements), "    ")
    code = MODULE.format(statements=body, functions=functions)
    return headroom.write(TRACE_NAME, trace_with_code(code))


def peak(headroom, *statements, functions=""):
    metrics = headroom.metrics(write(headroom, *statements, functions=functions))
    return metrics["memory.peak_live"] - metrics["memory.always_live"]


@pytest.mark.parametrize(
    "assertion",
    [
        "assert_size_stride_grouped((arg0_1, buf0), ((1, ), (100, )), ((1, ), (1, )), 'input')",
        "assert_on_device(buf0, some_global, {'why': f'a; b({s0})'})  # new()",
        "assert_size_between(buf0, (1, ), (1, ))",
        "torch._C._dynamo.guards.assert_aligned(buf0.data_ptr(), max(16, abs(s0)))",
        "runtime_assert(s0 is not None and not (s0 < 2))",
        "assert buf0.is_contiguous(), 'buf0 = clone(buf0)'",
        "if not (s0 >= 1):\n    raise RuntimeError('s0 >= 1')",
        "if not (round(torch.sym_float(s0) / 2) >= 1):\n    raise RuntimeError('too small')",
        "for var in (buf0, ):\n    if isinstance(var, torch.Tensor):\n        assert var.dim()",
    ],
)
def test_an_assertion_changes_nothing(headroom, assertion):
    assert peak(headroom, new("buf0", 100), assertion, new("buf1", 10)) == 110


@pytest.mark.parametrize(
    "statement",
    [
        "buf1 = assert_aligned_or_copy(buf0)",
        "assert_equal(buf0, pooled_buffer(100))",
        "assert_aligned(buf0); buf1 = pooled_buffer(100)",
        "assert_aligned(buf0).clone()",
        "assert buf0.clone().any()",
        "assert (buf1 := buf0) is not None",
        "reassert_ownership(buf0)",
        "prefetch(buf0)",
        "buf1 = buf0 + buf0",
        "if not s0:\n    buf1 = buf0.clone()",
        "if buf0.item():\n    del buf0",
        "for each in (buf0, ):\n    cpp_fused_0(each)",
        "with torch.cuda.stream(side):\n    cpp_fused_0(buf0)",
    ],
)
def test_a_statement_that_could_allocate_is_an_error(headroom, statement):
    output = headroom("inspect", write(headroom, new("buf0", 100), statement), status=2)
    assert TRACE_NAME in output and f"cannot follow `{statement.splitlines()[0]}`" in output


def test_a_kernel_with_an_assertions_name_is_a_step(headroom):
    file = write(headroom, new("buf0", 100), "cpp_fused__assert_async_1(buf0)")
    assert headroom.metrics(file)["graph.kernels"] == 2


def test_a_loop_is_refused_as_one(headroom):
    file = write(headroom, "buf0 = arg0_1.clone()", "while should_loop:", "    cpp_fused_0(buf0)")
    assert "torch.while_loop" in headroom("inspect", file, status=2)


def branch(name, temporary, result=1):
    """A subgraph that is done with its operand before it makes its temporary."""
    lines = [
        "operand, = args",
        "args.clear()",
        "cpp_fused_0(operand)",
        "del operand",
        new("temporary", temporary),
        "del temporary",
        new("result", result),
        "return (reinterpret_tensor(result, (1, ), (1, ), 0), )",
    ]
    return f"def {name}(args):\n" + textwrap.indent("\n".join(lines), "    ") + "\n"


def choice(condition="arg0_1.item()", freeing="first"):
    """As in Inductor's code, only one branch frees the operand, which has 100 bytes."""
    lines = [new("buf0", 100), "buf1 = [None] * 1"]
    for header, name in [(f"if {condition}:", "first"), ("else:", "second")]:
        lines += [header, "    operands = [buf0]", "    del buf0" * (name == freeing)]
        lines += [f"    (buf1[0],) = {name}(operands)"]
    return lines


@pytest.mark.parametrize(("first", "second", "expected"), [(500, 300, 500), (350, 300, 400)])
def test_each_branch_holds_what_it_would_if_it_were_taken(headroom, first, second, expected):
    functions = branch("first", first) + branch("second", second)
    assert peak(headroom, *choice(), functions=functions) == expected


@pytest.mark.parametrize("freeing", ["first", "second"])
def test_what_any_branch_leaves_is_live_afterwards(headroom, freeing):
    functions = branch("first", 1, result=50) + branch("second", 1)
    statements = [*choice(freeing=freeing), new("buf2", 1000)]
    assert peak(headroom, *statements, functions=functions) == 100 + 50 + 1000


@pytest.mark.parametrize(("condition", "expected"), [("s0 > 5", 200), ("s0 > 9", 900 + 100)])
def test_a_choice_by_size_takes_the_branch_for_the_size_seen(headroom, condition, expected):
    functions = branch("first", 200) + branch("second", 900)
    assert peak(headroom, *choice(condition), functions=functions) == expected


CUDA_FIXTURE = """
# AOT ID: ['0_inference']
triton_poi_fused_relu_0 = async_compile.triton('triton_poi_fused_relu_0', '''
def triton_poi_fused_relu_0(in_out_ptr0, xnumel, XBLOCK : tl.constexpr):
    pass
''', device_str='cuda')

def call(args):
    arg0_1, arg1_1 = args
    args.clear()
    with torch.cuda._DeviceGuard(0):
        torch.cuda.set_device(0)
        buf0 = empty_strided_cuda((8, 64), (64, 1), torch.float16)
        extern_kernels.mm(arg0_1, arg1_1, out=buf0)
        del arg0_1
        buf1 = buf0; del buf0  # reuse
        stream0 = get_raw_stream(0)
        triton_poi_fused_relu_0.run(buf1, 512, stream=stream0)
    return (buf1, )

def benchmark_compiled_module(times=10, repeat=10):
    arg0_1 = rand_strided((8, 32), (32, 1), device='cuda:0', dtype=torch.float16)
    arg1_1 = rand_strided((32, 64), (64, 1), device='cuda:0', dtype=torch.float16)
"""


def test_a_fixture_in_the_form_of_cuda_code_is_read_and_marked_unverified(headroom):
    headroom.write(TRACE_NAME, trace_with_code(CUDA_FIXTURE))
    document = headroom.json("inspect", TRACE_NAME)
    assert document["target"] == "inductor-cuda" and "verified" in headroom.err
    assert document["metrics"]["memory.allocated"] == 2 * (8 * 32 + 32 * 64 + 8 * 64)
    assert document["metrics"]["graph.kernels"] == 2
