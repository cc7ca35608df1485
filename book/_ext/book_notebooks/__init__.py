"""Run the pages as notebooks, and convert them for download, JupyterLab and Binder."""
