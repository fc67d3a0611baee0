// Runs regkit in Pyodide, away from the page. It says how far it has loaded, then answers calls.

const download = self.fetch.bind(self);

async function start() {
  const { version, sizes, lock } = await (await download("manifest.json", { cache: "no-cache" })).json();
  const total = Object.values(sizes).reduce((a, b) => a + b);
  let loaded = 0;

  async function unpacked(name, type) {
    const reply = await download(`${name}.packed?${version}`);
    if (!reply.ok) throw new Error(`${name}: ${reply.status}`);
    const counter = new TransformStream({
      transform(chunk, output) {
        postMessage({ loaded: (loaded += chunk.length), total });
        output.enqueue(chunk);
      },
    });
    const stream = reply.body.pipeThrough(counter).pipeThrough(new DecompressionStream("gzip"));
    return new Response(await new Response(stream).blob(), { headers: { "Content-Type": type } });
  }

  const [{ loadPyodide }, script, wasm, library] = await Promise.all([
    import(`./pyodide.js?${version}`),
    unpacked("pyodide.asm.mjs", "text/javascript"),
    unpacked("pyodide.asm.wasm", "application/wasm"),
    unpacked("python_stdlib.zip", "application/zip"),
  ]);
  // Pyodide asks for its two large files by name, and has no option for being handed them.
  self.fetch = async (url) => (String(url).endsWith(".wasm") ? wasm : library);
  const python = await loadPyodide({
    indexURL: new URL(".", location).href,
    lockFileContents: lock,
    createPyodideModule: (await import(URL.createObjectURL(await script.blob()))).default,
  });
  return python.pyimport("in_page").call;
}

start().then(
  (call) => {
    self.onmessage = ({ data }) => {
      try {
        postMessage({ result: JSON.parse(call(JSON.stringify(data))) });
      } catch (error) {
        postMessage({ error: String(error) });
      }
    };
    postMessage({ ready: true });
  },
  (error) => postMessage({ error: String(error) }),
);
