const root = document.documentElement;
const search = document.getElementById("search");
const items = [...document.querySelectorAll(".item")];
const MOST_OPENED = 12;
let texts, opened = [];

document.getElementById("theme").addEventListener("click", () => {
  const dark = root.dataset.theme ? root.dataset.theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  root.dataset.theme = dark ? "light" : "dark";
});

function* ranges(item, query) {
  const walker = document.createTreeWalker(item, NodeFilter.SHOW_TEXT);
  while (walker.nextNode()) {
    const node = walker.currentNode, text = node.data.toLowerCase();
    for (let at = text.indexOf(query); at >= 0; at = text.indexOf(query, at + query.length)) {
      yield new StaticRange({ startContainer: node, startOffset: at, endContainer: node, endOffset: at + query.length });
    }
  }
}

search.addEventListener("input", () => {
  const query = search.value.trim().toLowerCase();
  texts ??= items.map((item) => item.textContent.toLowerCase());
  items.forEach((item, index) => (item.hidden = !texts[index].includes(query)));
  const matches = query ? items.filter((item) => !item.hidden) : [];
  for (const section of document.querySelectorAll("section")) {
    section.hidden = query !== "" && !section.querySelector(".item:not([hidden])");
  }
  root.classList.toggle("searching", query !== "");
  document.getElementById("found").value = query ? `${matches.length} found` : "";

  const few = matches.length <= MOST_OPENED ? matches : [];
  opened.forEach((item) => (item.open = false));
  opened = few.filter((item) => item.open === false);
  opened.forEach((item) => (item.open = true));
  CSS.highlights?.set("found", new Highlight(...few.flatMap((item) => [...ranges(item, query)].slice(0, 200))));
});
