// The parts of the exercises: typeset while typed, marked when asked, and kept in this browser.

const STYLES = { "✓": "right", "✗": "wrong" };

for (const form of document.querySelectorAll("form.part")) {
  const { label, version } = form.dataset;
  const part = JSON.parse(form.dataset.part);
  const verdicts = JSON.parse(form.dataset.verdicts ?? "null");
  const key = `${document.body.dataset.page}/${label}`;
  const [preview, feedback] = [".preview", ".feedback"].map((name) => form.querySelector(name));
  const desk = new Desk(form);
  const answer = form.elements.answer;

  function showReading({ latex, problem }) {
    const lines = [latex && formula(latex), problem && element("p", "problem mathjax_ignore", problem)];
    show(preview, ...lines.filter(Boolean));
  }

  function showVerdict(result) {
    form.dataset.verdict = result ? (STYLES[result.sign] ?? "open") : "";
    if (!result) return show(feedback);
    const head = element("p", "verdict mathjax_ignore", `${result.sign} ${result.verdict}`);
    show(feedback, head, ...result.lines.map((line) => element("p", "mathjax_ignore", line)));
    showReading(result);
  }

  form.addEventListener("input", () => {
    if (!Saved.set(key, { text: answer.value })) form.querySelector(".unsaved").hidden = false;
    showVerdict(null);
    if (verdicts || !form.querySelector("button")) return;
    desk.whenTypingPauses(async () => {
      const reading = await desk.ask("understood", [part, answer.value]);
      if (reading) showReading(reading);
    });
  });

  form.addEventListener("submit", async (event) => {
    event.preventDefault();
    const text = answer.value;
    const result = verdicts ? verdicts[text] : await desk.ask("mark", [part, text], "Checking…");
    if (!result) return;
    Saved.set(key, { text, version, result });
    showVerdict(result);
  });

  const saved = Saved.get(key);
  if (saved) {
    answer.value = saved.text;
    if (saved.version === version) showVerdict(saved.result);
  }
}
