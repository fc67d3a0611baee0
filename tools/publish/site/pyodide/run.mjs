// node run.mjs PYODIDE FOLDER: run the folder's pack.py in Pyodide.

const [pyodide, folder] = process.argv.slice(2);
try {
  const python = await (await import(pyodide)).loadPyodide();
  python.mountNodeFS("/work", folder);
  python.runPython("import runpy; runpy.run_path('/work/pack.py', run_name='__main__')");
} catch (error) {
  console.error(error.message); // Node.js would print a megabyte of Pyodide's source first
  process.exitCode = 1;
}
