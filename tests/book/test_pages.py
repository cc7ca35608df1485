"""Invariants of every built page, checked in its HTML."""

import functools
import gzip
import re
from urllib.parse import unquote, urlsplit

import pytest
from built_book import (
    CHAPTERS,
    CHINESE_PAGES,
    PAGES,
    SOURCE_PAGES,
    get_page_path,
    get_site_directory,
    parse_article,
    parse_html,
    parse_page,
    read_page_source,
)

each_page = pytest.mark.parametrize("name", PAGES)


@functools.cache
def get_element_ids(path):
    return {element["id"] for element in parse_html(path).select("[id]")}


def test_toc_lists_every_page():
    assert sorted(PAGES) == SOURCE_PAGES


@pytest.mark.parametrize("name", PAGES + CHINESE_PAGES)
def test_internal_links_and_anchors_resolve(name):
    path = get_page_path(name)
    elements = parse_page(name).select("a[href], link[href], [src]")
    links = [urlsplit(each.get("href") or each.get("src", "")) for each in elements]
    internal = {link for link in links if not link.scheme}
    assert internal
    for link in internal:
        target = (path.parent / unquote(link.path)).resolve() if link.path else path
        assert target.is_file(), link.geturl()
        if link.fragment:
            assert unquote(link.fragment) in get_element_ids(target), link.geturl()


@each_page
def test_page_with_its_images_is_under_400_kb_gzipped(name):
    path = get_page_path(name)
    images = parse_article(name).select("img:not([src^='data:'])")
    files = [path, *(path.parent / image["src"] for image in images)]
    assert sum(len(gzip.compress(file.read_bytes())) for file in files) < 400_000


@each_page
def test_page_has_no_widget_state_progress_bar_or_error(name):
    html = get_page_path(name).read_text()
    assert not re.findall(r"vnd\.jupyter\.widget|require\.min\.js|html-manager", html)
    outputs = parse_article(name).select(".cell_output pre")
    assert not [out.text for out in outputs if re.search(r"it/s|s/it|\d%\|", out.text)]
    assert not parse_article(name).select(".stderr, .traceback")


@each_page
def test_every_image_has_alt_text(name):
    for image in parse_article(name).select("img, [role=img], .cell_output svg"):
        ancestors = [image, *image.parents]
        if any(node.get("aria-hidden") == "true" for node in ancestors):
            continue
        described = next(
            (node for node in ancestors if node.get("role") == "img"), image
        )
        words = (described.get("alt") or described.get("aria-label", "")).split()
        assert len(words) >= 6, str(image)[:200]


@pytest.mark.parametrize("name", CHAPTERS)
def test_every_exercise_is_followed_by_a_folded_solution(name):
    exercises = parse_article(name).select("div.exercise")
    assert len(exercises) >= 2
    solved = ":is(.exercise, .exercise + .cell) + details:not([open]) > div.solution"
    assert len(parse_article(name).select(solved)) == len(exercises)
    folded_in_jupyterlab = '+++ {"jp-MarkdownHeadingCollapsed": true}\n\n### Solution'
    assert read_page_source(name).count(folded_in_jupyterlab) == len(exercises)


def test_every_work_in_the_bibliography_is_cited():
    listed = {
        entry["id"] for entry in parse_article("bibliography").select("div.citation")
    }
    text = "".join(map(read_page_source, PAGES))
    assert listed == set(re.findall(r"bibliography\.md#([\w-]+)", text))


def test_mathjax_is_small_and_ships_with_its_licenses():
    directory = get_site_directory() / "_static/mathjax"
    assert "Apache License" in (directory / "LICENSE").read_text()
    assert "SIL OPEN FONT LICENSE" in (directory / "OFL.txt").read_text()
    assert sum(path.stat().st_size for path in directory.rglob("*")) < 1_500_000
