"""What the car sees and does."""
import numpy as np
from gymnasium import spaces

BEAMS = 3

OBSERVATION_SPACE = spaces.Dict({
    "ranges": spaces.Box(0.0, 1.0, (2, BEAMS), np.float32),
    "speed": spaces.Box(0.0, 1.0, (1,), np.float32),
})
ACTION_SPACE = spaces.Box(-1.0, 1.0, (2,), np.float32)
