"""A package, so that its tests share one browser, which closes when they end."""

import pytest

pytest.register_assert_rewrite("web.tab")
