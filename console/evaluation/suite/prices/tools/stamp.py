"""Note which release this checkout is."""

import zlib
from pathlib import Path

release = f"{zlib.crc32(Path('tools/releases.txt').read_text().split()[-1].encode()):08x}"
Path("build_info.py").write_text(f'RELEASE = "{release}"\n')
