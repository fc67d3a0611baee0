"""How `make lab` starts JupyterLab, from the repository's root."""

from traitlets.config import get_config

from tools.layout import ROOT, lecture_notebooks
from tools.pairs import record_save

c = get_config()
c.ServerApp.root_dir = str(ROOT)
c.ContentsManager.pre_save_hook = record_save
c.LabApp.default_url = f"/lab/tree/{lecture_notebooks()[0].relative_to(ROOT).as_posix()}"
