"""The entry point. Imports take most of the start-up time, so it first makes them cheaper."""

import atexit
import gc
import os


def main() -> None:
    # Imports make many objects and little garbage, so the garbage collector can run less often.
    # A test checks that no large array waits for it.
    gc.set_threshold(50_000)
    atexit.register(gc.freeze)
    os.environ.setdefault("PYDANTIC_DISABLE_PLUGINS", "__all__")
    from landlang.cli.main import main
    from landlang.tasks.freed_memory import keep_freed_memory

    keep_freed_memory()
    main()


if __name__ == "__main__":
    main()
