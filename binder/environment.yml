# JupyterLab's environment. Binder offers no Python after 3.14, so postBuild makes a
# second environment for the kernel.
channels:
  - conda-forge
dependencies:
  - python=3.14
  - pip
  - pip:
      - jupyterlab==4.7.1
      # Binder comes with an older notebook, which needs an older JupyterLab.
      - notebook==7.7.1
      # The front end of the live figures.
      - anywidget==0.11.0
