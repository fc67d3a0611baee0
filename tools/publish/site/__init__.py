"""The static site. It may import the rest of tools.publish, which never imports it."""
