"""How `make lab` starts JupyterLab, from the repository's root."""

from traitlets.config import get_config

from tools.layout import ROOT, lecture_notebooks
from tools.saving import record_save

c = get_config()
c.ServerApp.root_dir = str(ROOT)
c.ContentsManager.pre_save_hook = record_save
c.LabApp.default_url = f"/lab/tree/{lecture_notebooks()[0].relative_to(ROOT).as_posix()}"

# Nothing reaches for the network: no news, no check for updates, no list of extensions.
c.LabApp.app_settings_dir = str(ROOT / "tools/lab-settings")
c.LabApp.extension_manager = "readonly"
