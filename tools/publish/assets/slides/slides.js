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

// reveal.js ignores the keyboard while a slider has the focus, so only the arrows leave it there.
for (const control of document.querySelectorAll(".slider input")) {
  control.addEventListener("pointerup", () => setTimeout(() => control.blur()));
  control.addEventListener("keydown", (event) => {
    if (/^(Arrow|Home|End|Tab|Shift)/.test(event.key)) return;
    event.preventDefault();
    control.blur();
  });
}

async function present() {
  // The speaker's preview opens at a slide's first step, and the projector follows what it reports.
  // So it reports nothing before it is ready to be told the true step.
  const isPreview = location.search.includes("&postMessageEvents=true");
  if (isPreview) history.replaceState(null, "", location.href.replace("&postMessageEvents=true", ""));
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
  if (isPreview) {
    Reveal.configure({ postMessageEvents: true });
    Reveal.dispatchEvent({ type: "ready" });
  }
}

window.MathJax = {
  // Without these two packages a mistake shows as an error, which the browser tests look for.
  tex: { packages: { "[-]": ["noerrors", "noundefined"] } },
  loader: { load: ["input/tex-full", "output/svg", "a11y/assistive-mml"] },
  startup: {
    async pageReady() {
      await MathJax.startup.defaultPageReady();
      // The speaker's window gets the notes without the style that keeps MathML for screen readers.
      document.querySelectorAll(".notes mjx-assistive-mml").forEach((copy) => copy.remove());
      document.querySelectorAll(".body").forEach(fit);
      document.querySelectorAll(".slides > section").forEach(revealInOrder);
      document.body.classList.remove("measuring");
      await present();
    },
  },
};
