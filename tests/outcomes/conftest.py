from tests.assess.conftest import small_tiles

__all__ = ["small_tiles"]
