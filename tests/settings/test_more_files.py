"""The setting that lists the third and later files."""

import pytest

from scca import InputError
from scca.settings.analysis import Settings


@pytest.mark.parametrize("more", [True, 3, "z.csv", {"z": "z.csv"}, [True], [[1]]])
def test_more_must_list_files(more):
    with pytest.raises(InputError, match=r"^[^\n]+$"):
        Settings.parse({"x": "x.csv", "y": "y.csv", "more": more})
