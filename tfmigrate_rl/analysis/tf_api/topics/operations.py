"""Operations that TF2 dropped or changed, and those whose effects or results need telling."""

from tfmigrate_rl.analysis.tf_api.entries import Effect, Entry, NamePattern, Result, Role, declare
from tfmigrate_rl.analysis.tf_api.forms import Adapted, Carried, Recipe, Renamed, Unlike
from tfmigrate_rl.analysis.tf_api.tables import words
from tfmigrate_rl.analysis.tf_api.topics.layers import SLIM

_CASTS = {"float": "float32", "double": "float64"}
_CASTS |= {name: name for name in words("int32 int64 bfloat16 complex64 complex128")}
_RESIZES = {
    "bilinear": "bilinear",
    "nearest_neighbor": "nearest",
    "bicubic": "bicubic",
    "area": "area",
}
_PARTITIONED = words(
    "embedding_lookup embedding_lookup_sparse safe_embedding_lookup_sparse nce_loss "
    "sampled_softmax_loss"
)
_SOFTMAX_LOSS = "tf.nn.softmax_cross_entropy_with_logits"
MOVED_NAMESPACES = {
    "contrib.signal.": "signal.",
    "contrib.framework.nest.": "nest.",
    "contrib.linalg.": "linalg.",
}
"""They went from `contrib` into TensorFlow itself, with all the members that TF2 still has."""

ENTRIES = [
    *(
        Entry(f"to_{name}", form=Adapted("tf.cast", Recipe.CAST, detail=dtype))
        for name, dtype in _CASTS.items()
    ),
    Entry("div", form=Adapted("support.divide_by_dtype", Recipe.DIV)),
    Entry("floor_div", form=Renamed("tf.math.floordiv")),
    Entry("where", form=Adapted("support.where_rows", Recipe.WHERE)),
    Entry("where_v2", form=Adapted("tf.where", Recipe.WHERE_V2)),
    Entry("arg_max", form=Carried("tf.argmax")),
    Entry("arg_min", form=Carried("tf.argmin")),
    Entry("clip_by_average_norm", form=Renamed("support.clip_by_average_norm")),
    Entry("batch_gather", form=Renamed("support.batch_gather")),
    *declare(
        "multinomial random.multinomial",
        form=Carried("tf.random.categorical"),
        effects=Effect.RANDOM,
    ),
    Entry("nn.dropout", form=Adapted("tf.nn.dropout", Recipe.DROPOUT), effects=Effect.RANDOM),
    Entry(
        "nn.softmax_cross_entropy_with_logits",
        form=Adapted(_SOFTMAX_LOSS, Recipe.SOFTMAX_CROSS_ENTROPY),
    ),
    Entry(
        "nn.softmax_cross_entropy_with_logits_v2",
        form=Adapted(_SOFTMAX_LOSS, Recipe.SOFTMAX_CROSS_ENTROPY_V2),
    ),
    *(
        Entry(name, form=Adapted(f"tf.{name}", Recipe.KEYWORDS_ONLY))
        for name in (
            "nn.sigmoid_cross_entropy_with_logits",
            "nn.sparse_softmax_cross_entropy_with_logits",
        )
    ),
    Entry("nn.xw_plus_b", form=Adapted("tf.nn.bias_add", Recipe.AFFINE)),
    Entry("nn.relu_layer", form=Adapted("tf.nn.relu", Recipe.AFFINE)),
    *(Entry(f"nn.{x}", form=Adapted(f"tf.nn.{x}", Recipe.EMBEDDING_LOOKUP)) for x in _PARTITIONED),
    Entry("parallel_stack", form=Renamed("tf.stack")),
    *declare("softmax", form=Carried("tf.nn.softmax"), below=SLIM),
    *declare(
        "one_hot_encoding",
        form=Carried("tf.one_hot", {"labels": "indices", "num_classes": "depth"}),
        below=SLIM,
    ),
    Entry("contrib.framework.sort", form=Renamed("tf.sort")),
    Entry("contrib.framework.argsort", form=Renamed("tf.argsort")),
    Entry("contrib.eager.Variable", form=Carried("tf.Variable"), effects=Effect.CREATES_VARIABLES),
    *declare(
        "extract_image_patches image.extract_image_patches",
        form=Carried("tf.image.extract_patches"),
    ),
    Entry(
        "image.draw_bounding_boxes",
        form=Carried("tf.image.draw_bounding_boxes", adds={"colors": "None"}),
    ),
    *declare(
        "image.resize image.resize_images", form=Adapted("support.resize_images", Recipe.RESIZE)
    ),
    *(
        Entry(
            f"image.resize_{name}",
            form=Carried("support.resampled", adds={"method": repr(method)}),
        )
        for name, method in _RESIZES.items()
    ),
    *declare(
        "nn.ctc_loss nn.ctc_beam_search_decoder strings.split image.extract_glimpse "
        "space_to_batch nn.space_to_batch batch_to_space",
        form=Unlike(),
    ),
    Entry("cond", form=Adapted("tf.cond", Recipe.COND), effects=Effect.CALLS_BACK),
    Entry(
        "while_loop", form=Adapted("tf.while_loop", Recipe.WHILE_LOOP), effects=Effect.CALLS_BACK
    ),
    *declare(
        "map_fn scan case foldl foldr switch_case nest.map_structure", effects=Effect.CALLS_BACK
    ),
    Entry("Print", form=Renamed("support.printed"), effects=Effect.SIDE_EFFECT),
    Entry("py_func", form=Carried("tf.numpy_function"), effects=Effect.SIDE_EFFECT),
    Entry("contrib.eager.py_func", form=Renamed("tf.py_function"), effects=Effect.SIDE_EFFECT),
    *declare(
        "numpy_function py_function print Assert debugging.Assert", effects=Effect.SIDE_EFFECT
    ),
    Entry("stop_gradient", effects=Effect.STOPS_GRADIENT),
    *declare("constant zeros ones range eye fill linspace", Role.CONSTANT),
    *declare("split unstack nest.flatten", result=Result.LIST),
    *declare("nn.moments nn.top_k math.top_k", result=Result.PAIR),
    Entry("clip_by_global_norm", result=Result.LIST_AND_SINGLE),
]
PATTERNS = [
    NamePattern(r"random\..*|.*dropout.*", effects=Effect.RANDOM),
    # Like a draw, it has to be made anew in each run.
    NamePattern(r"(.*\.)?TensorArray", effects=Effect.RANDOM),
    NamePattern(r"(debugging\.)?assert_.*", effects=Effect.SIDE_EFFECT),
]
