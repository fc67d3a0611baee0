"""Sphinx's settings for the site."""

from tools.publish.common import SUBTITLE, TITLE

project = html_title = f"{TITLE}, {SUBTITLE}"
extensions = ["myst_parser"]
myst_enable_extensions = ["dollarmath"]
myst_dmath_double_inline = True
myst_heading_anchors = 4
myst_update_mathjax = False  # HTML outputs hold mathematics too

mathjax_path = "tex-svg-full.js"
mathjax3_config = {
    # Without these two packages a mistake shows as an error, which the browser tests look for.
    "tex": {"packages": {"[-]": ["noerrors", "noundefined"]}},
    "svg": {"fontCache": "global"},
}

html_theme = "sphinx_book_theme"
html_static_path = ["_static"]
html_css_files = ["site.css"]
html_copy_source = False
html_show_copyright = False
html_use_index = False
html_context = {"default_mode": "auto"}
html_theme_options = {
    "navbar_persistent": [],  # the sidebar has the search box
    "use_download_button": False,
    "use_fullscreen_button": False,
    "footer_content_items": [],
    "toc_title": "On this page",
    "pygments_light_style": "a11y-high-contrast-light",
    "pygments_dark_style": "github-dark",
}
