title: The Gumbel trick
author: The gumbel-trick authors
copyright: "2027"
only_build_toc_files: true
# Without ".*", the notebooks inside .venv would be run too.
exclude_patterns: [".*", node_modules, notebooks]
bibtex_bibfiles: [book/references.bib]

execute:
  execute_notebooks: cache
  timeout: 600
  stderr_output: warn

parse:
  myst_enable_extensions: [amsmath, colon_fence, deflist, dollarmath]

sphinx:
  recursive_update: true
  extra_extensions:
    - sphinx.ext.autodoc
    - sphinx.ext.napoleon
    - sphinx_exercise
    - sphinx_proof
  local_extensions:
    book_editions.editions: book/_ext
    book_editions.translated_text: book/_ext
    book_exercises.browser_exercises: book/_ext
    book_exercises.solutions: book/_ext
    book_notebooks.fresh_outputs: book/_ext
    book_notebooks.launch_buttons: book/_ext
    book_notebooks.notebook_downloads: book/_ext
    book_notebooks.parallel_runs: book/_ext
    book_notebooks.static_outputs: book/_ext
    book_search.search_index: book/_ext
    book_theme.api_links: book/_ext
    book_theme.citations: book/_ext
    book_theme.fold_labels: book/_ext
    book_theme.mathjax_assets: book/_ext
    book_theme.theme_assets: book/_ext
  config:
    language: en
    html_static_path: [book/_static]
    templates_path: [book/_templates]
    html_css_files: [book.css]
    html_js_files: [[book.js, {defer: defer}]]
    html_favicon: book/_static/favicon.svg
    html_show_copyright: false
    html_context: {default_mode: auto}
    html_theme_options:
      navbar_persistent: []  # Otherwise search appears twice and the phone menu is dead.
      use_fullscreen_button: false
      footer_content_items: []
      pygments_light_style: a11y-high-contrast-light
      pygments_dark_style: github-dark
    myst_heading_anchors: 3
    nb_merge_streams: true
    nb_code_prompt_show: Show code
    nb_code_prompt_hide: Hide code
    nb_execution_show_tb: true
    nb_mime_priority_overrides:
      - [html, application/vnd.jupyter.widget-view+json, null]
    exercise_style: solution_follow_exercise
    bibtex_default_style: plain
    default_role: literal
    add_module_names: false
    autodoc_member_order: bysource
    autodoc_typehints: none
    napoleon_numpy_docstring: false
