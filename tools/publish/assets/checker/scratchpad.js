// The scratchpad. A shared text lives in the address, after the #, and never replaces the reader's own.

const pad = document.getElementById("pad");
const { text: box, share, link } = pad.elements;
const padDesk = new Desk(pad);
const VERDICTS = {
  proved: ["right", ""], // these three messages are Markdown, and start with the verdict
  refuted: ["wrong", ""],
  unknown: ["open", ""],
  "ill-shaped": ["wrong", "✗ The shapes do not fit"],
  "not read": ["open", "? Not read"],
  skipped: ["", "○ Not checked"],
  read: ["", ""],
};
const sharedText = () => new URLSearchParams(location.hash.slice(1)).get("text");
const address = () => new URL(`#${new URLSearchParams({ text: box.value })}`, location);
let isShared = false;

function showSteps(findings, checked) {
  const steps = findings.map(({ line, verdict, message, pieces }) => {
    const [style, name] = VERDICTS[verdict];
    const head = element("p", "verdict", `Line ${line}`, name && `: ${name}`);
    const claim = element("p", "claim", ...pieces.flatMap((tex) => [formula(`\\displaystyle ${tex}`, false), " "]));
    if (!pieces.length) claim.append(element("code", "", box.value.split("\n")[line - 1]?.slice(0, 200) ?? ""));
    const said = name ? element("p", "mathjax_ignore", message) : element("p", "", ...words(message.trim()));
    const step = element("li", "feedback", head, claim, said);
    step.dataset.verdict = checked ? style : ""; // a line that is still being typed is no fault
    return step;
  });
  show(pad.querySelector(".steps"), ...steps);
  const judged = findings.filter(({ verdict }) => verdict !== "skipped");
  const open = judged.filter(({ verdict }) => verdict !== "proved");
  const count = `Steps proved: ${judged.length - open.length} of ${judged.length}.`;
  const summary = !judged.length ? "There is no step to check yet." : open.length ? `${count} Look at line ${open[0].line} first.` : count;
  pad.querySelector(".count").textContent = checked ? summary : "";
}

function keep(findings) {
  if (!isShared) pad.querySelector(".unsaved").hidden = Saved.set("scratchpad", { text: box.value, findings });
}

pad.addEventListener("input", () => {
  link.hidden = true;
  keep();
  if (pad.querySelector(".count").textContent) showSteps([], false); // the verdicts were for other text
  padDesk.whenTypingPauses(async () => {
    if (isShared) history.replaceState(null, "", address());
    const findings = await padDesk.ask("read_lines", [box.value]);
    if (findings) showSteps(findings, false);
  });
});

pad.addEventListener("submit", async (event) => {
  event.preventDefault();
  if (isShared) history.replaceState(null, "", address());
  const findings = await padDesk.ask("check_lines", [box.value], "Checking…");
  if (!findings) return;
  keep(findings);
  showSteps(findings, true);
});

share.addEventListener("click", async () => {
  Object.assign(link, { hidden: false, value: address() }).select();
  const copied = await navigator.clipboard?.writeText(link.value).then(() => true, () => false);
  padDesk.status.textContent = copied ? "The link is copied." : "Copy the link below.";
});

function openShared() {
  if (sharedText() === null) return false;
  isShared = true;
  document.getElementById("shared").hidden = false;
  box.value = sharedText();
  pad.requestSubmit();
  return true;
}

addEventListener("hashchange", openShared);
const own = Saved.get("scratchpad");
if (!openShared() && own) {
  box.value = own.text;
  if (own.findings) showSteps(own.findings, true);
}
