// The results page. Each of Pagefind's documents is one section of the course.

const SHOWN = 20;
const query = document.querySelector("article input[type=search]");
const [count, results] = ["#count", "#results"].map((name) => document.querySelector(name));

function entry({ meta, excerpt }) {
  const item = document.querySelector("template").content.cloneNode(true);
  Object.assign(item.querySelector("a"), { href: meta.address, textContent: meta.title });
  item.querySelector(".note").textContent = meta.page === meta.title ? "" : meta.page;
  item.querySelector("p").innerHTML = excerpt; // Pagefind escapes it, and adds only <mark>
  return item;
}

async function search() {
  const text = query.value.trim();
  history.replaceState(null, "", `?${new URLSearchParams({ q: text })}`);
  try {
    const pagefind = await import("./search/pagefind.js");
    await pagefind.options({ ranking: { metaWeights: { title: 0, page: 0, address: 0 } } });
    const found = await pagefind.search(text);
    const best = await Promise.all(found.results.slice(0, SHOWN).map((result) => result.data()));
    if (text !== query.value.trim()) return;
    const number = found.results.length;
    count.textContent = !text ? "" : `Passages found: ${number}.` + (number > SHOWN ? ` The best ${SHOWN}:` : "");
    // Pagefind weighs single words. A lecture's heading that holds the whole phrase goes first,
    // and of two such lectures the earlier.
    const plain = (words) => words.toLowerCase().replace(/[\s\-–]+/g, " ");
    const names = ({ meta }) => meta.teaches === "True" && plain(meta.title).includes(plain(text));
    const lecture = (result) => (names(result) ? parseInt(result.meta.address) : Number.MAX_SAFE_INTEGER);
    best.sort((a, b) => lecture(a) - lecture(b));
    results.replaceChildren(...best.map(entry));
  } catch {
    count.textContent = "The search index did not load. It needs a connection, and a site that is served.";
  }
}

query.value = new URLSearchParams(location.search).get("q") ?? "";
query.addEventListener("input", search);
search();
