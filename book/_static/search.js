// The search dialog, over the index that book/_ext/book_search writes.

import { findTerms } from "./search_terms.js";

const PAGE_SIZE = 10;
const MAX_QUERY_VARIANTS = 12;
const MAX_EXCERPT_LENGTH = 240;
// Editions share their scripts, but each has its own index.
const siteUrl = new URL(document.documentElement.dataset.content_root, location.href);
const dialog = document.getElementById("search-dialog");
const input = dialog.querySelector("input");
const status = dialog.querySelector("[role=status]");
const list = dialog.querySelector("ol");
const moreButton = dialog.querySelector("[name=more]");
const sentenceSegmenter = new Intl.Segmenter(document.documentElement.lang, {
  granularity: "sentence",
});
const wordSegmenter = new Intl.Segmenter(document.documentElement.lang, {
  granularity: "word",
});

let searchIndex;
let latestUpdate;
let updateCount = 0;

async function loadIndex() {
  const [pagefind, response] = await Promise.all([
    import(new URL("pagefind/pagefind.js", siteUrl)),
    fetch(new URL("pagefind/aliases.json", siteUrl)),
  ]);
  await pagefind.options({ ranking: { metaWeights: { url: 0, page: 3 } } });
  return { pagefind, aliases: new Map(Object.entries(await response.json())) };
}

// Return `query` with each combination of its words' aliases.
function expandQuery(query, aliases) {
  let variants = [""];
  for (const part of query.toLowerCase().split(/(\p{L}+)/u)) {
    const choices = [part, ...(aliases.get(part) ?? [])];
    variants = variants
      .flatMap((prefix) => choices.map((choice) => prefix + choice))
      .slice(0, MAX_QUERY_VARIANTS);
  }
  return variants;
}

function splitWords(text) {
  const segments = [...wordSegmenter.segment(text.toLowerCase())];
  return segments.filter((each) => each.isWordLike).map((each) => each.segment);
}

// Return the words of `record` that Pagefind matched, which may be inflected forms.
function getMatchedWords({ raw_content: content, locations }) {
  const words = content.split(content.includes("\u200B") ? "\u200B" : /\s+/);
  return splitWords(locations.map((index) => words[index]).join(" "));
}

// Pagefind replaces an unknown word by its longest indexed prefix, even one letter long.
// Discard the results of such a search.
async function searchStrictly(pagefind, query) {
  const { results } = await pagefind.search(query);
  if (!results.length) return results;
  const record = await results[0].data();
  const matched = [...getMatchedWords(record), record.meta.title, record.meta.page];
  const text = matched.join(" ").toLowerCase();
  const prefixes = query.match(/(?<![a-z])[a-z]{3}/g) ?? [];
  const ideographs = query.match(/\p{Script=Han}/gu) ?? [];
  const isMatch =
    prefixes.every((prefix) => text.includes(prefix)) &&
    ideographs.every((ideograph) => (text + record.content).includes(ideograph));
  return isMatch ? results : [];
}

// Pagefind splits 重参数 into two words, and finds sections that have each one apart.
// Keep only the sections that contain the query's Chinese phrases, if there are any.
async function preferWholePhrases(sections, query) {
  const phrases = query.match(/\p{Script=Han}{3,}/gu);
  if (!phrases) return sections;
  const records = await Promise.all(sections.map((section) => section.data()));
  const matches = sections.filter((_, index) => {
    const { meta, content } = records[index];
    return phrases.every((phrase) => `${meta.title} ${content}`.includes(phrase));
  });
  return matches.length ? matches : sections;
}

async function findSections(query) {
  searchIndex ??= loadIndex();
  const { pagefind, aliases } = await searchIndex;
  const variants = expandQuery(query, aliases);
  const results = await Promise.all(
    variants.map((each) => searchStrictly(pagefind, each)),
  );
  const groups = Map.groupBy(results.flat(), (result) => result.id).values();
  const sumScores = (group) => group.reduce((sum, { score }) => sum + score, 0);
  const ranked = [...groups].sort((a, b) => sumScores(b) - sumScores(a));
  const sections = ranked.map(([result]) => result);
  return {
    sections: await preferWholePhrases(sections, query),
    terms: splitWords(variants.join(" ")),
  };
}

// Return the first sentence of `text` with the most distinct `terms`.
function selectExcerpt(text, terms) {
  const countTerms = (sentence) =>
    new Set(findTerms(sentence, terms).map(([word]) => word.toLowerCase())).size;
  const sentences = [...sentenceSegmenter.segment(text)].map(({ segment }) => segment);
  const counts = sentences.map(countTerms);
  const index = counts.indexOf(Math.max(...counts));
  let excerpt = sentences[index];
  for (const sentence of sentences.slice(index + 1)) {
    if (excerpt.length > MAX_EXCERPT_LENGTH / 3) break;
    excerpt += sentence;
  }
  return excerpt;
}

function createMarkedElement(tagName, text, terms) {
  const element = document.createElement(tagName);
  let offset = 0;
  for (const { 0: word, index } of findTerms(text, terms)) {
    const mark = document.createElement("mark");
    mark.textContent = word;
    element.append(text.slice(offset, index), mark);
    offset = index + word.length;
  }
  element.append(text.slice(offset));
  return element;
}

function createResultItem(record, queryTerms) {
  const { content, meta } = record;
  const inflections = getMatchedWords(record).filter((word) =>
    /^[a-z]{4,}$/.test(word),
  );
  const terms = [...new Set([...queryTerms, ...inflections])];
  const text = new DOMParser().parseFromString(content, "text/html").body.textContent;
  const url = new URL(meta.url, siteUrl);
  url.searchParams.set("mark", terms.join(" "));

  const link = document.createElement("a");
  link.href = url;
  if (meta.page !== meta.title)
    link.append(createMarkedElement("small", meta.page, []));
  link.append(
    createMarkedElement("strong", meta.title, terms),
    createMarkedElement("p", selectExcerpt(text, terms), terms),
  );
  const item = document.createElement("li");
  item.append(link);
  return item;
}

async function updateResults(limit = PAGE_SIZE) {
  const updateId = ++updateCount;
  const query = input.value.trim();
  try {
    const { sections, terms } = await findSections(query);
    const records = await Promise.all(
      sections.slice(0, limit).map((section) => section.data()),
    );
    if (updateId !== updateCount) return; // A later query has replaced this one.
    const isExact = ({ meta }) => meta.title.toLowerCase() === query.toLowerCase();
    records.sort((a, b) => isExact(b) - isExact(a));
    list.replaceChildren(...records.map((record) => createResultItem(record, terms)));
    moreButton.hidden = sections.length <= limit;
    const { countMessage, emptyMessage } = dialog.dataset;
    const summary = sections.length
      ? `${countMessage} ${sections.length}`
      : emptyMessage;
    status.textContent = query && summary;
  } catch (error) {
    searchIndex = undefined;
    status.textContent = dialog.dataset.errorMessage;
    console.error(error);
  }
}

input.addEventListener("input", () => {
  latestUpdate = updateResults();
});
dialog.querySelector("form").addEventListener("submit", async () => {
  await latestUpdate;
  list.querySelector("a")?.click();
});
moreButton.addEventListener("click", async () => {
  const shownCount = list.children.length;
  await updateResults(shownCount + PAGE_SIZE);
  list.children[shownCount]?.querySelector("a").focus();
});
dialog.addEventListener("keydown", (event) => {
  const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
  if (!step || event.isComposing) return;
  event.preventDefault();
  const targets = [input, ...list.querySelectorAll("a"), moreButton];
  targets[targets.indexOf(document.activeElement) + step]?.focus();
});

// The reader may have typed while this module was loading.
latestUpdate = updateResults();
