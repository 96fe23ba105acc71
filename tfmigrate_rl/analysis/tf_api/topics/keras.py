"""Keras's layers and models, under the names of every version."""

from tfmigrate_rl.analysis.tf_api.entries import Effect, Family, Role

FAMILIES = [
    Family(r"keras\.(layers\.)?Input", Role.KERAS_INPUT),
    Family(
        r"keras\.layers\.(InputLayer|Activation\w*|Flatten|Reshape|Permute|RepeatVector|Lambda"
        r"|Masking|\w*Dropout\w*|GaussianNoise|\w*Pool\w*|ZeroPadding\w+|Cropping\w+|UpSampling\w+"
        r"|Add|Subtract|Multiply|Average|Maximum|Minimum|Concatenate|Dot|Softmax|ELU|Rescaling"
        r"|(Leaky|Thresholded)?ReLU)",
        Role.KERAS_STATELESS,
    ),
    Family(
        r"keras\.layers\.(\w+\.)*(Dense|EinsumDense|\w*Conv\w+|Embedding|\w*(LSTM|GRU|RNN)\w*|PReLU"
        r"|\w+Normalization|Bidirectional|TimeDistributed|LocallyConnected\w+|\w*Attention)",
        Role.KERAS_LAYER,
        Effect.CREATES_VARIABLES,
    ),
    Family(r"keras\.layers\.[A-Z]\w*", Role.KERAS_LAYER),
    Family(
        r"keras\.(models\.)?(Model|Sequential|load_model|clone_model|model_from_\w+)",
        Role.KERAS_MODEL,
    ),
    Family(r"keras\.(layers|models|Model|Sequential)\..*", Role.KERAS_HELPER),
    Family(r"keras\.applications\.(\w+\.)?[A-Z]\w*", Role.KERAS_APPLICATION),
    Family(r"keras\.metrics\.[A-Z]\w*", Role.KERAS_METRIC),
    Family(r"keras\.(models\.load_model|applications\..*)", effects=Effect.LOADS_WEIGHTS),
    Family(r"keras\.layers\.BatchNormalization.*", effects=Effect.MOVES_AVERAGES),
    Family(r"keras\.layers\..*(Dropout|Gaussian).*", effects=Effect.RANDOM),
    # A model may hold any layer.
    Family(r"keras\.(models\.|Model).*", effects=Effect.RANDOM),
]
