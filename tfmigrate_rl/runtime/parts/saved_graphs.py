"""Graphs in files: loaded as functions for `compute`, and written for other programs to load."""

from __future__ import annotations

import os
import uuid
from typing import Any

import tensorflow as tf
from tensorflow.core.framework.graph_pb2 import GraphDef
from tensorflow.core.protobuf.meta_graph_pb2 import MetaGraphDef
from tensorflow.core.protobuf.saved_model_pb2 import SavedModel
from tensorflow.python.eager.wrap_function import WrappedFunction
from tensorflow.python.framework.func_graph import func_graph_from_py_func
from tensorflow.python.saved_model.function_deserialization import (
    fix_node_def,
    load_function_def_library,
)

from tfmigrate_rl.runtime.parts.checkpoints import Saver
from tfmigrate_rl.runtime.parts.composing import (
    _collected,
    _Function,
    _Trace,
    compute,
    function_named,
)
from tfmigrate_rl.runtime.parts.op_copies import _copy, _in_order, _origin


class _LoadedTrace(_Trace):
    def part_named(self, name: str) -> Any:
        """A variable's name stands for its value."""
        part = self.as_graph_element(name)
        if not isinstance(part, tf.Tensor):
            return part
        with self.as_default():
            if part.op.type == "VarHandleOp":
                return tf.raw_ops.ReadVariableOp(resource=part, dtype=part.op.get_attr("dtype"))
            return part if part.dtype == part.dtype.base_dtype else tf.identity(part)

    def as_function(self, step: Any, specs: list[Any], wanted: Any) -> Any:
        """`tf.function` would drop TF1's assignments, and wait for both sides of its branches."""
        graph = func_graph_from_py_func("step", step, specs, {}, add_control_dependencies=False)
        ops = {each.origin for each in wanted if each.index is None}
        graph.control_outputs = [op for op in graph.get_operations() if _origin(op) in ops]
        return WrappedFunction(graph, None, signature=specs)


def load_graph_def(graph_def: GraphDef, return_elements: Any = None, name: Any = None) -> Any:
    """From now on `function_named` finds its ops. Each load has variables of its own."""
    own, suffix, trace = GraphDef(), f"_{uuid.uuid4().hex}", _LoadedTrace()
    own.CopyFrom(graph_def)
    bodies = load_function_def_library(own.library, load_shared_name_suffix=suffix)
    own.library.Clear()
    own.library.function.extend(each.function_def for each in bodies.values())
    for node in own.node:
        node.device = ""
        fix_node_def(node, bodies, suffix)
    trace.kept += bodies.values()
    _collected("loaded")[:] = [trace]
    return trace.run(lambda: tf.import_graph_def(own, None, return_elements, name), ())


class SavedGraph:
    """The graph in a checkpoint's `.meta` file. Its variables get their values from `restore`."""

    def __init__(self, meta: Any, import_scope: str | None = None) -> None:
        if not isinstance(meta, MetaGraphDef):
            path, meta = meta, MetaGraphDef.FromString(tf.io.read_file(os.fspath(meta)).numpy())
            if not meta.graph_def.node:
                raise ValueError(f"{path} holds no graph. Have a `GraphSaver` write it.")
        names = meta.saver_def.restore_op_name, meta.saver_def.filename_tensor_name
        self._restoring = load_graph_def(meta.graph_def, [*filter(None, names)], import_scope or "")
        prefix = f"{import_scope}/" if import_scope else ""
        _collected("kept")[:] = [
            (key, function_named(prefix + name))
            for key, items in meta.collection_def.items()
            for name in items.node_list.value
        ]

    def restore(self, save_path: Any) -> None:
        if self._restoring:
            restore, filename = self._restoring
            compute(restore, {filename: os.fspath(save_path)})


def load_saved_model(tags: Any, export_dir: Any, import_scope: str | None = None) -> MetaGraphDef:
    """Load and restore the graph with these tags. Its signatures hold names for `compute`."""
    content = tf.io.read_file(os.path.join(export_dir, "saved_model.pb")).numpy()
    for meta in SavedModel.FromString(content).meta_graphs:
        if set(meta.meta_info_def.tags) == set(tags):
            SavedGraph(meta, import_scope).restore(os.path.join(export_dir, "variables/variables"))
            scope = f"{import_scope}/" if import_scope else ""
            assets = {
                scope + each.tensor_info.name: os.path.join(export_dir, "assets", each.filename)
                for each in meta.asset_file_def
            }
            compute([scope + name for name in _starting_ops(meta)], assets)
            return meta
    raise RuntimeError(f"{export_dir} holds no graph with the tags {tags}.")


def _starting_ops(meta: MetaGraphDef) -> list[str]:
    """Those that fill its tables. Their place in the file changed twice."""
    keys = {"saved_model_main_op", "legacy_init_op"} & {*meta.collection_def}
    names = [name for key in keys for name in meta.collection_def[key].node_list.value]
    if start := meta.signature_def.get("__saved_model_init_op"):
        names += [each.name for each in start.outputs.values()]
    return names


class GraphSaver(Saver):
    """It also writes the graph of all the functions so far, for `SavedGraph`."""

    def __init__(self, *args: Any, **options: Any) -> None:
        super().__init__(*args, **options)
        self._written: tuple[int, Any] = 0, None
        _collected("savers").append(self)

    @staticmethod
    def first() -> Any:
        """What TF1 restored with, if a graph was loaded on top of the model that it held."""
        return _collected("savers")[0]

    def save(
        self, save_path: Any, global_step: Any = None, write_meta_graph: bool = True, **named: Any
    ) -> str:
        path = super().save(save_path, global_step, write_meta_graph, **named)
        if write_meta_graph:
            traces = _collected("traces")
            if self._written[0] != len(traces):
                self._written = len(traces), _GraphToSave(self.variables).holding(traces)
            tf.io.write_graph(self._written[1], *os.path.split(f"{path}.meta"), as_text=False)
        return path


def graph_so_far() -> GraphDef:
    """The graph of all the functions so far, with the variables under their checkpoint names."""
    return _GraphToSave(Saver().variables).holding(_collected("traces")).graph_def


class _GraphToSave(tf.Graph):
    def __init__(self, variables: dict[str, Any]) -> None:
        super().__init__()
        self._saved, self._handles = variables, dict[int, Any]()

    def holding(self, traces: list[Any]) -> MetaGraphDef:
        own = [op for trace in traces for op in trace.get_operations() if op is _origin(op)]
        ops, copies = _in_order(own, (), {}), dict[Any, Any]()
        with self.as_default():
            handles = [self._handle(each, each.name[:-2]) for each in self._saved.values()]
            for variable in (each for trace in traces for each in trace._watched_variables):
                self._handle(variable, None)
            _copy([op for op in ops if op.type == "Placeholder"], self, copies, {})
            _copy([op for op in ops if op not in copies], self, copies, {}, runs=True)
            meta = MetaGraphDef(saver_def=self._saver(handles), graph_def=self.as_graph_def())
        for key, each in _collected("kept"):
            if isinstance(each, (tf.Variable, _Function)):
                is_op = isinstance(each, _Function)
                part = each.part_of(copies[each.origin]) if is_op else self._handle(each, None)
                meta.collection_def[key].node_list.value.append(part.name)
        return meta

    def _handle(self, variable: Any, name: str | None) -> Any:
        if id(variable.handle) not in self._handles:
            self._handles[id(variable.handle)] = tf.raw_ops.VarHandleOp(
                dtype=variable.dtype, shape=variable.shape, shared_name=variable.name, name=name
            )
        return self._handles[id(variable.handle)]

    def _saver(self, handles: list[Any]) -> dict[str, str]:
        """The names by which TF1's own loader, too, finds its way."""
        ops, path = tf.raw_ops, tf.constant("model")
        types = [each.dtype for each in self._saved.values()]
        file = {
            "prefix": path,
            "tensor_names": [*self._saved],
            "shape_and_slices": [""] * len(types),
        }
        pairs = [*zip(handles, ops.RestoreV2(**file, dtypes=types), strict=True)]
        restore = tf.group([ops.AssignVariableOp(resource=x, value=new) for x, new in pairs])
        values = [ops.ReadVariableOp(resource=x, dtype=new.dtype) for x, new in pairs]
        with self.control_dependencies([ops.SaveV2(**file, tensors=values)]):
            return {
                "filename_tensor_name": path.name,
                "save_tensor_name": tf.identity(path).name,
                "restore_op_name": restore.name,
            }

    def capture(self, tensor: Any) -> Any:
        if id(tensor) in self._handles:
            return self._handles[id(tensor)]
        if tensor.dtype in (tf.resource, tf.variant):  # an iterator, say, which no file can hold
            return tf.raw_ops.Placeholder(dtype=tensor.dtype)
        return tf.constant(tensor.numpy())

    def watch_variable(self, variable: Any) -> None:
        pass
