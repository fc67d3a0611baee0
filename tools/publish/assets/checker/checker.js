// The page's side of the checker: it starts the worker when wanted, and stops a call that runs away.

const Checker = (() => {
  const WORKER = new URL("worker.js", document.currentScript.src);
  const SECONDS = 20;
  const NOT_LOADED = location.protocol === "file:"
    ? "The checker needs the site to be served: run python -m http.server in its folder."
    : "The checker did not load. Check your connection and try again.";
  const FAILED = "The checker failed on this, which does not mean that it is wrong. Try writing it another way.";
  const TOO_SLOW = `Stopped after ${SECONDS} seconds, which does not mean that it is wrong. Try smaller steps.`;

  let worker, ready, waiter;
  let queue = Promise.resolve();
  let onProgress = () => {};

  const reply = () => new Promise((resolve, reject) => (waiter = { resolve, reject }));

  // The next call gets a new worker, since Python can be left in any state.
  function stop(reason) {
    worker?.terminate();
    worker = ready = undefined;
    waiter.reject(new Error(reason));
  }

  function start() {
    worker = new Worker(WORKER, { type: "module" });
    worker.onerror = () => stop(NOT_LOADED);
    worker.onmessage = ({ data }) => {
      if (data.total) return onProgress(data);
      if (!data.error) return waiter.resolve(data.result);
      console.warn(data.error);
      stop(ready ? FAILED : NOT_LOADED);
    };
    return reply();
  }

  async function run(request, progress, signal) {
    if (!ready && !signal.aborted) {
      if (location.protocol === "file:") throw new Error(NOT_LOADED);
      onProgress = progress;
      progress({ loaded: 0, total: 1 });
      await start().finally(() => progress(null));
      ready = true;
    }
    signal.throwIfAborted();
    const timer = setTimeout(stop, 1000 * SECONDS, TOO_SLOW);
    worker.postMessage(request);
    return reply().finally(() => clearTimeout(timer));
  }

  // Calls a function of in_page.py, after those asked for before, unless it is called off by then.
  function call(name, args, progress, signal) {
    const result = queue.then(() => run({ name, args }, progress, signal));
    queue = result.catch(() => {});
    return result;
  }

  return { call };
})();

// A box to type in, with a line that tells what the checker is doing. Only its latest request counts.
class Desk {
  constructor(form) {
    this.status = form.querySelector(".status");
    this.bar = form.querySelector("progress");
    this.request = new AbortController();
    form.addEventListener("keydown", (event) => {
      if (event.key !== "Enter" || !(event.shiftKey || event.ctrlKey || event.metaKey)) return;
      event.preventDefault();
      form.requestSubmit();
    });
  }

  cancel() {
    this.request.abort();
    clearTimeout(this.timer);
    if (this.bar.hidden) this.status.textContent = "";
  }

  whenTypingPauses(action) {
    this.cancel();
    this.timer = setTimeout(action, 150);
  }

  // Resolves to the result, or to nothing if the call failed or a later one took its place.
  async ask(name, args, doing = "") {
    this.cancel();
    const { signal } = (this.request = new AbortController());
    this.doing = doing;
    if (this.bar.hidden) this.status.textContent = doing;
    const outcome = await Checker.call(name, args, (state) => this.progress(state), signal).then(
      (result) => ({ result, message: "" }),
      ({ message }) => ({ message }),
    );
    if (signal.aborted) return undefined;
    this.status.textContent = outcome.message;
    return outcome.result;
  }

  progress(state) {
    this.bar.hidden = !state;
    if (state) this.bar.value = state.loaded / state.total;
    const stage = state?.loaded < state?.total ? "Loading the checker, which your browser will keep…" : "Starting the checker…";
    const text = state ? stage : this.doing;
    if (this.status.textContent !== text) this.status.textContent = text;
  }
}

function element(tag, className, ...children) {
  const made = Object.assign(document.createElement(tag), { className });
  made.append(...children);
  return made;
}

const formula = (tex, display = true) =>
  display ? element("div", "math", `\\[${tex}\\]`) : element("span", "math", `\\(${tex}\\)`);

// The checker's words, which are Markdown with formulas, bold type and code. All else stays text.
function words(markdown) {
  const pieces = markdown.split(/(`[^`]+`|\$\$[^$]+\$\$|\$[^$]+\$|\*\*[^*]+\*\*)/);
  return pieces.map((piece, k) => {
    if (k % 2 === 0) return element("span", "mathjax_ignore", piece);
    if (piece.startsWith("$$")) return formula(piece.slice(2, -2));
    if (piece.startsWith("$")) return formula(piece.slice(1, -1), false);
    if (piece.startsWith("`")) return element("code", "", piece.slice(1, -1));
    return element("strong", "mathjax_ignore", piece.slice(2, -2));
  });
}

// Replaces what a place shows. MathJax takes one job at a time.
let typesetting = new Promise((resolve) => addEventListener("typeset", resolve));
function show(place, ...children) {
  typesetting = typesetting.then(() => {
    MathJax.typesetClear([place]);
    place.replaceChildren(...children);
    return MathJax.typesetPromise([place]).catch(console.warn);
  });
}
