from pathlib import Path

Path("out/manual.html").write_text(f"<pre>{Path('README.md').read_text()}</pre>")
