"""Sessions, graphs, placeholders, initializing ops and datasets."""

from tfmigrate_rl.analysis.tf_api.entries import Effect, Entry, NamePattern, Result, Role, declare
from tfmigrate_rl.analysis.tf_api.forms import Lifted

_GOES = Lifted()
_RESTARTABLE = Lifted("support.RestartableIterator")

ENTRIES = [
    *declare("Session InteractiveSession", Role.SESSION, _GOES),
    *declare(
        "MonitoredSession MonitoredTrainingSession SingularMonitoredSession Supervisor",
        Role.SESSION,
        below=["train."],
    ),
    *declare("get_default_session keras.backend.get_session", Role.CURRENT_SESSION, _GOES),
    *declare("ConfigProto GPUOptions keras.backend.set_session", Role.SESSION_CONFIG, _GOES),
    *declare(
        "RunOptions RunOptions.FULL_TRACE RunOptions.NO_TRACE RunMetadata GraphOptions "
        "OptimizerOptions",
        Role.SESSION_CONFIG,
        _GOES,
    ),
    *declare("ON_1 ON_2 OFF L0 L1", Role.SESSION_CONFIG, _GOES, below=["OptimizerOptions."]),
    Entry("saved_model.simple_save", Role.SESSION_USER, Lifted("support.simple_save")),
    Entry("train.global_step", Role.SESSION_USER, _GOES),
    Entry("placeholder", Role.PLACEHOLDER, Lifted("tf.TensorSpec")),
    Entry("placeholder_with_default", Role.PLACEHOLDER, Lifted("support.OptionalInput")),
    *declare(
        "sparse_placeholder sparse.placeholder", Role.PLACEHOLDER, Lifted("support.SparseInput")
    ),
    *declare("ragged.placeholder keras.backend.placeholder", Role.PLACEHOLDER),
    *declare(
        "Input functions_of result_of compute waiting_for VariableSet TENSOR_TYPES "
        "collected_updates forget_collections",
        Role.HOST,
        below=["support."],
    ),
    *declare("function_named VariableDict", Role.HOST, below=["support."]),
    Entry(
        "graph_util.convert_variables_to_constants",
        Role.SESSION_USER,
        Lifted("support.frozen_graph"),
    ),
    Entry("train.import_meta_graph", Role.LOADS_GRAPH, Lifted("support.SavedGraph")),
    Entry("saved_model.loader.load", Role.LOADS_GRAPH, Lifted("support.load_saved_model")),
    *declare(
        "import_graph_def graph_util.import_graph_def",
        Role.LOADS_GRAPH,
        Lifted("support.load_graph_def"),
    ),
    Entry("GraphDef", Role.HOST, Lifted("support.GraphDef")),
    Entry("support.GraphSaver", Role.SAVER),
    *declare(
        "start_queue_runners queue_runner.start_queue_runners",
        Role.SESSION_USER,
        _GOES,
        below=["train."],
    ),
    Entry("train.string_input_producer", Role.QUEUE, Lifted("support.file_queue")),
    Entry("train.slice_input_producer", Role.QUEUE, Lifted("support.next_slices")),
    *declare("train.batch train.shuffle_batch", Role.QUEUE, Lifted("support.next_batch")),
    Entry("WholeFileReader", Role.QUEUE, Lifted("support.FileReader")),
    Entry("TextLineReader", Role.QUEUE, Lifted("support.line_reader")),
    Entry("TFRecordReader", Role.QUEUE, Lifted("support.record_reader")),
    *(
        Entry(f"python.training.slot_creator.{name}", Role.SLOT, Lifted(f"support.{name}"))
        for name in ("create_slot", "create_zeros_slot")
    ),
    Entry(
        "python.training.training_ops.apply_rms_prop", Role.KERNEL, Lifted("support.apply_rms_prop")
    ),
    *declare("is_variable_initialized report_uninitialized_variables", Role.CHECKS_START, _GOES),
    Entry("Graph", Role.GRAPH, _GOES),
    Entry("get_default_graph", Role.CURRENT_GRAPH, _GOES),
    Entry("reset_default_graph", Role.GRAPH_RESET, _GOES),
    Entry("control_dependencies", Role.CONTROL_DEPENDENCIES),
    Entry("group", Role.GROUP, result=Result.NOTHING),
    Entry("no_op", result=Result.NOTHING),
    *declare(
        "global_variables_initializer initialize_all_variables",
        Role.INITIALIZES_ALL,
        Lifted("support.resetter"),
    ),
    *declare(
        "variables_initializer initialize_variables initializers.variables",
        Role.INITIALIZES_SOME,
        Lifted("support.resetter"),
    ),
    *declare(
        "local_variables_initializer initialize_local_variables tables_initializer "
        "assert_variables_initialized",
        Role.INITIALIZES_NOTHING,
        _GOES,
    ),
    *declare("disable_v2_behavior disable_eager_execution", Role.SWITCH, _GOES, Effect.GRAPH_MODE),
    Entry("enable_resource_variables", Role.SWITCH, _GOES),
    *declare("enable_v2_behavior enable_eager_execution disable_resource_variables", Role.SWITCH),
    *declare(
        "v2_tensorshape control_flow_v2 tensor_equality", Role.SWITCH, below=["enable_", "disable_"]
    ),
    Entry("data.make_one_shot_iterator", Role.ITERATOR, Lifted("support.iterate")),
    *declare("data.make_initializable_iterator data.Iterator", Role.ITERATOR, _RESTARTABLE),
    Entry(
        "data.Iterator.from_string_handle",
        Role.ITERATOR,
        Lifted("support.FedIterator.from_string_handle"),
    ),
    Entry(
        "data.Iterator.from_structure",
        Role.ITERATOR,
        Lifted("support.RestartableIterator.from_structure"),
    ),
]
PATTERNS = [
    NamePattern(r"data\..*[Ii]terator.*", Role.ITERATOR),
    NamePattern(r"data\..*", Role.DATASET),
]
