"""What runs inside Pyodide. It may import the standard library, sympy and regkit's checker."""
