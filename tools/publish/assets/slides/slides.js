// Typeset the mathematics, fit each slide, mark what appears step by step, then start reveal.js.

function fit(body) {
  const room = body.parentElement;
  const overflows = () => body.offsetHeight > room.clientHeight || body.scrollWidth > room.clientWidth;
  for (let size = 30; size >= 8; size -= 1) {
    body.style.fontSize = `${size}px`;
    if (!overflows()) break;
  }
}

function revealInOrder(slide) {
  let index = -1;
  const reveal = (element) => {
    if (index < 1) return; // the first step is there from the start
    element.classList.add("fragment");
    element.setAttribute("data-fragment-index", index);
  };
  const rows = slide.querySelector(".body [data-mml-node=mtable]:has(.step)")?.children ?? [];
  for (const row of rows) {
    if (row.querySelector(".step")) index += 1;
    reveal(row);
  }
  const rest = ".standing, .body > :is(ul, ol) > li, .kind-derivation .frame > blockquote";
  for (const element of slide.querySelectorAll(rest)) {
    index += 1;
    reveal(element);
  }
}

window.MathJax = {
  // Without these two packages a mistake shows as an error, which the browser tests look for.
  tex: { packages: { "[-]": ["noerrors", "noundefined"] } },
  // The speaker's window lacks the style that hides assistive MathML.
  options: { enableMenu: false, menuOptions: { settings: { assistiveMml: false } } },
  startup: {
    async pageReady() {
      await MathJax.startup.defaultPageReady();
      document.querySelectorAll(".body").forEach(fit);
      document.querySelectorAll(".slides > section").forEach(revealInOrder);
      document.body.classList.remove("measuring");
      await Reveal.initialize({
        width: 1280,
        height: 720,
        margin: 0.02,
        center: false,
        hash: true,
        slideNumber: "c/t",
        transition: "none",
        controlsTutorial: false,
        pdfSeparateFragments: false,
        plugins: [RevealNotes],
      });
    },
  },
};
