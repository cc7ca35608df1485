import pytest
from book_notebooks.launch_buttons import format_binder_url, parse_remote


@pytest.mark.parametrize(
    ("remote", "expected"),
    [
        ("https://token@github.com/owner/name.git\n", "gh/owner/name"),
        ("git@github.com:owner/name.js.git", "gh/owner/name.js"),
        ("git@github.com:123/name", "gh/123/name"),
        ("ssh://git@ssh.github.com:443/owner/name.git", "gh/owner/name"),
        ("https://gitlab.com/group/sub/name/", "gl/group%2Fsub%2Fname"),
        ("git@gitlab.com:group/sub/name.git", "gl/group%2Fsub%2Fname"),
        ("ssh://git@gitlab.com:22/group/name.git", "gl/group%2Fname"),
    ],
)
def test_remote_maps_to_binder_spec(remote, expected):
    assert format_binder_url(parse_remote(remote), "topic/a", "index") == (
        f"https://mybinder.org/v2/{expected}/topic%2Fa"
        "?urlpath=lab/tree/notebooks/index.ipynb"
    )


@pytest.mark.parametrize(
    "remote",
    ["", "/srv/name.git", "https://example.org/a/b", "https://github.com/a/b/tree/c"],
)
def test_unsupported_remote_has_no_url(remote):
    assert parse_remote(remote) is None
