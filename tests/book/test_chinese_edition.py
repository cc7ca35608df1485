"""The built Chinese pages, compared with the English ones."""

import re
from collections import Counter
from copy import copy
from urllib.parse import urljoin

import pytest
from built_book import (
    PAGES,
    TRANSLATED_PAGES,
    get_site_directory,
    parse_article,
    parse_page,
)

each_translated_page = pytest.mark.parametrize("name", TRANSLATED_PAGES)
# Six lower-case words in a row are a sentence, not a term in brackets.
ENGLISH_SENTENCE = re.compile(r"(?:\b[a-z]+,? ){5}[a-z]+")


def parse_chinese_page(name):
    return parse_page(f"../zh/book/{name}")


def extract_prose(article):
    """Return the text and the accessible names, without code, output or maths."""
    article = copy(article)
    labels = [element["aria-label"] for element in article.select("[aria-label]")]
    for element in article.select("pre, code, textarea, .math, .gt-plot"):
        element.clear()
    return [*labels, *article.stripped_strings]


def count_links(article, page_url):
    urls = (urljoin(page_url, link["href"]) for link in article.select("a[href]"))
    return Counter(url.replace("/zh/", "/") for url in urls)


@each_translated_page
def test_page_has_no_english_sentence_or_stray_asterisk(name):
    prose = extract_prose(parse_chinese_page(name).select_one("article.bd-article"))
    assert [text for text in prose if ENGLISH_SENTENCE.search(text)] == []
    assert [text for text in prose if re.search(r"(?<! )\*|\*(?! )", text)] == []
    assert any(map(ENGLISH_SENTENCE.search, extract_prose(parse_article(name))))


@each_translated_page
def test_page_has_the_maths_code_anchors_and_links_of_the_english_one(name):
    english = parse_article(name)
    chinese = parse_chinese_page(name).select_one("article.bd-article")
    for selector in ["span.math", "div.math", "pre", "code"]:
        expected = Counter(element.text for element in english.select(selector))
        assert Counter(element.text for element in chinese.select(selector)) == expected
    expected_ids = [section.get("id") for section in english.select("section")]
    assert [section.get("id") for section in chinese.select("section")] == expected_ids
    expected_links = count_links(english, f"/book/{name}.html")
    assert count_links(chinese, f"/zh/book/{name}.html") == expected_links


@each_translated_page
def test_page_states_its_language_and_that_a_model_translated_it(name):
    page = parse_chinese_page(name)
    assert page.html["lang"] == "zh-CN"
    assert "语言模型翻译" in page.select_one(".edition-note").text
    for element in page.select("a.language-switch, link[hreflang]"):
        assert element["hreflang"] == "en"
        assert urljoin("/zh/book/", element["href"]) == f"/book/{name}.html"


@pytest.mark.parametrize("name", PAGES)
def test_english_page_links_to_its_translation_or_says_that_it_has_none(name):
    page = parse_page(name)
    [switch] = page.select("a.language-switch")
    is_translated = name in TRANSLATED_PAGES
    target = name if is_translated else "index"
    assert urljoin("/book/", switch["href"]) == f"/zh/book/{target}.html"
    assert page.html["lang"] == "en"
    assert switch["lang"] == switch["hreflang"] == "zh-CN"
    assert bool(page.select("link[hreflang=zh-CN]")) == is_translated
    assert ("本页未译" in switch.text) != is_translated


def test_navigation_is_chinese_and_marks_the_english_pages():
    navigation = parse_chinese_page("index").select_one("nav.bd-links")
    for element in navigation.select("a, .caption-text"):
        assert re.search(r"[\u4e00-\u9fff]|^API$", element.text.strip()), element.text
    links = navigation.select("a[hreflang=en]")
    assert {urljoin("/zh/book/", link["href"]) for link in links} == {
        f"/book/{name}.html" for name in PAGES if name not in TRANSLATED_PAGES
    }


def test_edition_duplicates_no_large_asset():
    edition = get_site_directory() / "zh"
    assert {path.stem for path in edition.glob("book/*")} == set(TRANSLATED_PAGES)
    assert not list(edition.rglob("*.whl"))
    assert sum(path.stat().st_size for path in edition.glob("_*/**")) < 300_000
