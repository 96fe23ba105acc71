"""The Arcade Learning Environment, with seeded screens and rewards that depend on the actions."""

from typing import Any, Dict

import numpy as np

from .gym.spaces import next_seed
from .unknown import Unknown, is_unknown

HEIGHT, WIDTH, ACTIONS = 210, 160, 18
# In frames. Programs skip up to 30 at the start, and repeat each action four times.
SHORTEST, LONGEST = 200, 300


class ALEInterface:
    def __init__(self) -> None:
        self._generator = np.random.RandomState(next_seed())
        self._pixels = self._generator.randint(0, 256, 2 * HEIGHT * WIDTH * 3, np.uint8)
        self._unknown = Unknown("ALEInterface")
        self._settings: Dict[Any, Any] = {}
        self._frame = 0
        self.reset_game()

    def __getattr__(self, name: str) -> Any:
        return getattr(object.__getattribute__(self, "_unknown"), name)

    def setInt(self, key: Any, value: Any) -> None:
        self._settings[key] = value

    def getInt(self, key: Any) -> Any:
        return self._settings.get(key, 0)

    def reset_game(self) -> None:
        self._start, self._offset = self._frame, 0
        self._end = self._frame + self._generator.randint(SHORTEST, LONGEST)

    def act(self, action: Any) -> int:
        chosen = 0 if is_unknown(action) else int(action)
        self._frame += 1
        self._offset = (self._generator.randint(self._pixels.size) + chosen) % (HEIGHT * WIDTH * 3)
        return int(self._offset % 7 == 0)

    def game_over(self) -> bool:
        return bool(self._frame >= self._end)

    def lives(self) -> int:
        return int(not self.game_over())

    def getLegalActionSet(self) -> Any:
        return np.arange(ACTIONS, dtype=np.int32)

    def getMinimalActionSet(self) -> Any:
        return np.array([0, 1, 3, 4], np.int32)

    def getScreenDims(self) -> Any:
        return WIDTH, HEIGHT

    def getFrameNumber(self) -> int:
        return self._frame

    def getEpisodeFrameNumber(self) -> int:
        return self._frame - self._start

    def getScreenRGB(self, screen_data: Any = None) -> Any:
        return self._screen(3, screen_data)

    def getScreenGrayscale(self, screen_data: Any = None) -> Any:
        return self._screen(1, screen_data)

    def _screen(self, channels: int, into: Any) -> Any:
        pixels = self._pixels[self._offset :][: HEIGHT * WIDTH * channels]
        if into is None:
            return pixels.reshape(HEIGHT, WIDTH, channels).copy()
        into[...] = np.resize(pixels, into.shape)
        return into


def modules() -> Dict[str, Dict[str, Any]]:
    homes = ("ale_python_interface", "atari_py", "ale_py")
    return {home: {"ALEInterface": ALEInterface} for home in homes}
