"""Write the Grafana dashboards: `python -m dashboards`."""

from pathlib import Path

from dashboards.boards import render_all

for name, content in render_all().items():
    path = Path(__file__).parent / "grafana" / "dashboards" / name
    path.write_text(content, encoding="utf-8")
    print(path)
