"""Why a hierarchy of RLlib models is left as it is."""

from tfmigrate_rl.model.findings import Refusal

OLD_RAY = Refusal(
    "old-ray",
    "Before Ray 1.2, RLlib knows only the variables that are registered.",
    "Give --python an environment with the Ray that you are moving to, or use --target-ray.",
)
OWN_TRACKING = Refusal(
    "own-tracking",
    "The class uses `var_list`, or overrides a method that the rewrite relies on.",
    "Remove that code, so that RLlib alone lists the variables, and run again.",
)
UNSEEN_REGISTRATION = Refusal(
    "unseen-registration",
    "Variables are registered by code that neither the constructor nor `forward` is seen to "
    "run, and one registration turns RLlib's own search off for the whole model.",
    "Make those layers attributes of the model in its constructor, delete the call, and run again.",
)
REGISTERED_UNBUILT = Refusal(
    "registered-unbuilt",
    "A layer is registered before it has variables, so it was never trained or saved. Without "
    "the call it would be.",
    "To train it, build it before the call; to keep it frozen, take it out of the call.",
)
MADE_IN_FORWARD = Refusal(
    "made-in-forward",
    "Every forward pass makes new variables, which an eager policy forbids.",
    "Make the layer or variable in the constructor, and run again.",
)
UNBUILDABLE = Refusal(
    "unbuildable",
    "A layer gets its variables after the constructor, and it is not safe to run that code "
    "earlier on a made-up observation.",
    "Call the layer's `build(input_shape)` in the constructor, and run again.",
)
UNKNOWN_COLLECTION = Refusal(
    "unknown-collection",
    "It registers a TF1 collection, and which of the model's layers that held is not certain.",
    "Register the layers' own `.variables` instead, and run again.",
)
UNLISTABLE = Refusal(
    "unlistable",
    "No set of attributes would make RLlib list exactly the registered variables.",
    "Keep each layer or Keras model in one attribute with a fixed name, and run again.",
)
TOO_MANY_WAYS = Refusal(
    "too-many-ways",
    "The constructor and `forward` have too many branches, or recurse too deeply, to follow.",
    "Delete the calls by hand, and check the result with `verify`.",
)
