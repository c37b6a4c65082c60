"""The TFLite cases of tests/peers, and the operators that those leave out."""

from dataclasses import replace

import numpy as np
from ai_edge_litert import schema_py_generated as schema
from arrays import array, coarse, reals
from tflite_cases import TYPES, Case, Port, all_cases, const, packed, real, table
from tflite_oracle import from_model, golden

DYNAMIC = {"WHERE", "SEGMENT_SUM", "BROADCAST_ARGS"}
PERIOD = 251  # A prime, so that no axis repeats in step with it.


def compressible(port):
    """A large input repeats its first elements."""
    if port is None or port.data is None or port.constant:
        return port
    data = np.resize(port.data.ravel()[:PERIOD], port.data.shape) if port.data.size > 4 * PERIOD else port.data
    return replace(port, data=coarse(data))


class Subgraphs:
    """A model of several nodes and subgraphs. Each tensor is float32 of the shape [3] unless `kinds` says otherwise."""

    def __init__(self, **kinds):
        self.kinds, self.model = kinds, schema.ModelT()
        self.model.version, self.model.buffers = 3, [schema.BufferT()]
        self.model.subgraphs, self.model.operatorCodes = [], []

    def add(self, inputs, outputs, *nodes):
        """Names are separated by spaces. A node is its operator, inputs, outputs, and options if it has any."""
        graph, names = schema.SubGraphT(), []
        graph.name, graph.tensors, graph.operators = f"graph{len(self.model.subgraphs)}", [], []

        def indices(text):
            for name in text.split():
                if name not in names:
                    names.append(name)
                    graph.tensors.append(self.tensor(name))
            return [names.index(name) for name in text.split()]

        graph.inputs = indices(inputs)
        for op, reads, writes, *options in nodes:
            graph.operators.append(self.operator(op, indices(reads), indices(writes), *options))
        graph.outputs = indices(outputs)
        self.model.subgraphs.append(graph)
        return self

    def tensor(self, name):
        kind, tensor = self.kinds.get(name, ("float32", [3])), schema.TensorT()
        if isinstance(kind, np.ndarray):
            tensor.buffer = len(self.model.buffers)
            self.model.buffers.append(schema.BufferT())
            self.model.buffers[-1].data = np.frombuffer(kind.tobytes(), np.uint8)
            kind = kind.dtype.name, list(kind.shape)
        tensor.name, tensor.type, tensor.shape = name, TYPES.get(kind[0], schema.TensorType.RESOURCE), kind[1]
        return tensor

    def operator(self, name, inputs, outputs, options=None):
        op, code = schema.OperatorT(), schema.OperatorCodeT()
        code.builtinCode = getattr(schema.BuiltinOperator, name)
        code.deprecatedBuiltinCode = min(code.builtinCode, 127)
        op.opcodeIndex, op.inputs, op.outputs = len(self.model.operatorCodes), inputs, outputs
        self.model.operatorCodes.append(code)
        if options:
            kind = f"{options[0]}Options"
            fields = getattr(schema, f"{kind}T")(**options[1])
            if hasattr(schema.BuiltinOptions, kind):
                op.builtinOptionsType, op.builtinOptions = getattr(schema.BuiltinOptions, kind), fields
            else:
                op.builtinOptions2Type, op.builtinOptions2 = getattr(schema.BuiltinOptions2, kind), fields
        return op

    def golden(self, name, reference=True, **inputs):
        return from_model(name, packed(self.model), inputs, reference)


def control():
    model = Subgraphs(c=("bool", [1]))
    model.add("c x", "y", ("IF", "c x", "y", table("If", thenSubgraphIndex=1, elseSubgraphIndex=2)))
    model.add("a", "b", ("SIN", "a", "b")).add("a", "b", ("NEG", "a", "b"))
    yield from (model.golden(f"IF {truth}", c=array([truth], bool), x=reals(3)) for truth in (True, False))

    counter = ("int32", [])
    model = Subgraphs(i=counter, j=counter, go=("bool", []), one=array(1, "int32"), end=array(3, "int32"))
    model.add("i x", "j y", ("WHILE", "i x", "j y", table("While", condSubgraphIndex=1, bodySubgraphIndex=2)))
    model.add("i x", "go", ("LESS", "i end", "go")).add("i x", "j y", ("ADD", "i one", "j"), ("COS", "x", "y"))
    yield model.golden("WHILE", i=array(0, "int32"), x=reals(3))

    call = "StableHLOComposite", {"name": "test.sum", "decompositionSubgraphIndex": 1, "compositeAttributes": []}
    model = Subgraphs().add("a b", "y", ("STABLEHLO_COMPOSITE", "a b", "y", call))
    yield model.add("p q", "r", ("SUB", "p q", "r")).golden("STABLEHLO_COMPOSITE", False, a=reals(3), b=reals(3))

    handle = ("VAR_HANDLE", "", "v", table("VarHandle", container="", sharedName="total"))
    model = Subgraphs(v=("resource", []), start=reals(3))
    update = [("READ_VARIABLE", "v", "old"), ("ADD", "old x", "sum"), ("ASSIGN_VARIABLE", "v sum", "")]
    once = ("CALL_ONCE", "", "", table("CallOnce", initSubgraphIndex=1))
    model.add("x", "old y", once, handle, *update, ("READ_VARIABLE", "v", "y"))
    yield model.add("", "", handle, ("ASSIGN_VARIABLE", "v start", "")).golden("a variable", x=reals(3))


def sparse():
    """A 2×3 matrix whose rows are dense and whose columns are compressed."""
    model = Subgraphs(stored=array([1.5, -2, 3]), y=("float32", [2, 3])).add("", "y", ("DENSIFY", "stored", "y"))
    rows = schema.DimensionMetadataT(format=schema.DimensionType.DENSE, denseSize=2)
    columns = schema.DimensionMetadataT(format=schema.DimensionType.SPARSE_CSR)
    columns.arraySegmentsType = columns.arrayIndicesType = schema.SparseIndexVector.Int32Vector
    columns.arraySegments, columns.arrayIndices = schema.Int32VectorT([0, 2, 3]), schema.Int32VectorT([0, 2, 1])
    tensor = model.model.subgraphs[0].tensors[0]
    tensor.shape, tensor.sparsity = [2, 3], schema.SparsityParametersT([0, 1], [], [rows, columns])
    made = model.golden("DENSIFY")
    return replace(made, answers={"y": made.answers["Densify_output"]})  # LiteRT renames the output.


def further():
    yield sparse()
    for op in ("ADD", "MULTIPLY", "MAXIMUM", "MINIMUM"):
        yield golden(Case(f"STABLEHLO_{op}", [real(2, 3), real(2, 3)], reference=False))
    seeds = table("Random", seed=1, seed2=2)
    for op in ("RANDOM_UNIFORM", "RANDOM_STANDARD_NORMAL"):
        yield golden(Case(op, [const([2, 3])], options=seeds), check="shapes")
    yield golden(Case("MULTINOMIAL", [real(2, 4), const(3)], [Port("int64")], seeds), check="shapes")


def cases():
    for case in all_cases():
        yield golden(replace(case, inputs=[compressible(port) for port in case.inputs]), dynamic=case.op in DYNAMIC)
    yield from further()
    yield from control()
