"""Values that many runs would each compute again, kept in memory while there is room."""

import threading
from collections import OrderedDict
from collections.abc import Callable, Hashable
from typing import Any, TypeVar

Known = TypeVar("Known")


class Memo:
    """It forgets what was used longest ago. Nobody may change a value that it gives."""

    def __init__(self) -> None:
        self._values: OrderedDict[Hashable, tuple[Any, int]] = OrderedDict()
        self._size, self._lock = 0, threading.Lock()

    def get(
        self, key: Hashable, make: Callable[[], Known], size: Callable[[Known], int], room: int
    ) -> Known:
        """Return the value of a key, and make it if it is not known. Sizes are in bytes."""
        with self._lock:
            if key in self._values:
                self._values.move_to_end(key)
                found: Known = self._values[key][0]
                return found
        value = make()
        with self._lock:
            if key not in self._values:
                self._values[key] = value, size(value)
                self._size += self._values[key][1]
            while self._size > room:
                self._size -= self._values.popitem(last=False)[1][1]
        return value
