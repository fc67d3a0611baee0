// What every page needs: its mathematics, its own address, the reader's storage, and the drawer.

const SITE = new URL("..", document.currentScript.src);

// Keys start with the site's path, since several courses can share a host.
const Saved = {
  get(key) {
    try {
      return JSON.parse(localStorage.getItem(`regkit:${SITE.pathname}${key}`));
    } catch {
      return null;
    }
  },
  set(key, value) {
    try {
      localStorage.setItem(`regkit:${SITE.pathname}${key}`, JSON.stringify(value));
      return true;
    } catch {
      return false; // storage is full, or blocked
    }
  },
};

window.MathJax = {
  loader: { load: ["ui/safe"] },
  // Without these two packages a mistake shows as an error, which the browser tests look for.
  tex: { packages: { "[-]": ["noerrors", "noundefined"] } },
  svg: { fontCache: "global" },
  options: {
    menuOptions: { settings: { inTabOrder: false } },
    // A shared derivation is someone else's text, so no formula may link or restyle.
    safeOptions: { allow: { URLs: "none", classes: "all", cssIDs: "none", styles: "none" } },
  },
  startup: {
    async pageReady() {
      const unmoved = new AbortController();
      for (const type of ["wheel", "touchmove", "keydown"]) addEventListener(type, () => unmoved.abort());
      await MathJax.startup.defaultPageReady();
      // Typesetting moves the passage that a link led to. After a reload, the reader's place counts.
      const followed = performance.getEntriesByType("navigation")[0]?.type === "navigate";
      if (followed && !unmoved.signal.aborted) document.querySelector(":target")?.scrollIntoView();
      // The menu redraws before speech has loaded, and gives up with every formula gone.
      const { menu } = MathJax.startup.document;
      const rerender = menu.rerender.bind(menu);
      menu.rerender = (start) => MathJax._.mathjax.mathjax.handleRetriesFor(() => rerender(start));
      dispatchEvent(new Event("typeset"));
    },
  },
};

// Commands and downloaded notebooks name the site, which was built without knowing its address.
const withAddress = (text) => text.replaceAll(document.body.dataset.address, SITE.href);

for (const code of document.querySelectorAll("[data-page=install] pre code")) {
  code.textContent = withAddress(code.textContent);
}

document.querySelector(".toolbar [download]")?.addEventListener("click", async (event) => {
  const link = event.currentTarget;
  if (location.protocol === "file:" || link.protocol === "blob:") return;
  event.preventDefault();
  const reply = await fetch(link.href);
  if (!reply.ok) return location.assign(link.href);
  const notebook = new Blob([withAddress(await reply.text())], { type: "application/x-ipynb+json" });
  link.download = link.pathname.split("/").pop();
  link.href = URL.createObjectURL(notebook);
  link.click();
});

// Also when the reader comes back by the Back button, to a page that the browser has kept.
addEventListener("pageshow", () => {
  const panel = document.querySelector(".progress");
  if (!panel) return;
  let [allRight, all] = [0, 0];
  for (const row of panel.querySelectorAll("li")) {
    const parts = Object.entries(JSON.parse(row.dataset.ticks));
    const right = parts.filter(([label, version]) => {
      const saved = Saved.get(`${row.dataset.page}/${label}`);
      return saved?.version === version && saved.result.sign === "✓";
    }).length;
    row.querySelector("progress").value = right / parts.length;
    row.querySelector("span").textContent = `${right} of ${parts.length}`;
    allRight += right;
    all += parts.length;
  }
  panel.querySelector("output").value = `${allRight} of ${all}`;
  Object.assign(panel, { hidden: !all, open: allRight > 0 });
});

const contents = document.getElementById("contents");
contents.addEventListener("click", (event) => {
  if (event.target.closest("a") && contents.matches(":popover-open")) contents.hidePopover();
});
const here = contents.querySelector("[aria-current]");
if (here) contents.scrollTop = here.offsetTop - innerHeight / 3;

// What is wider than the screen says so, and can be scrolled from the keyboard.
const overflow = new ResizeObserver((changes) => {
  const boxes = changes.map(({ target }) => [target, target.scrollWidth > target.clientWidth + 2]);
  for (const [box, scrolls] of boxes) {
    box.classList.toggle("scrolls", scrolls);
    if (scrolls) box.tabIndex = 0;
    else box.removeAttribute("tabindex");
  }
});
document.querySelectorAll(".table, pre, div.math").forEach((box) => overflow.observe(box));
