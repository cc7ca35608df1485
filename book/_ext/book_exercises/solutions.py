"""Fold each solution, with its code cells, under its exercise.

In the source a solution has a heading of its own, because a collapsed heading is the
one fold that JupyterLab keeps shut over prose, code and output while the cells run.
"""

from docutils import nodes
from sphinx.application import Sphinx
from sphinx.errors import ExtensionError
from sphinx.locale import _
from sphinx.transforms import SphinxTransform
from sphinx_exercise.nodes import exercise_enumerable_node, solution_node


def make_raw_html(markup: str) -> nodes.raw:
    return nodes.raw(text=markup, format="html")


def is_cell(node: nodes.Node) -> bool:
    return isinstance(node, nodes.container) and "cell" in node["classes"]


class FoldSolutions(SphinxTransform):
    default_priority = 100  # Before the headings are collected into the contents.

    def apply(self) -> None:
        exercises = {
            node["label"]: node
            for node in self.document.findall(exercise_enumerable_node)
        }
        for solution in list(self.document.findall(solution_node)):
            section, label = solution.parent, solution["target_label"]
            if label not in exercises or section.index(solution) != 1:
                raise ExtensionError(
                    f"{self.env.docname}: the solution to {label!r} must come directly "
                    "after a heading of its own, on the page of its exercise"
                )
            section.parent.remove(section)
            solution.extend(section[2:])
            opening = make_raw_html(
                f'<details class="fold"><summary>{_("Solution")}</summary>'
            )
            exercise = exercises[label]
            index = exercise.parent.index(exercise) + 1
            if any(map(is_cell, exercise.parent[index : index + 1])):
                index += 1  # Skip the exercise's starter code.
            exercise.parent[index:index] = [
                opening,
                solution,
                make_raw_html("</details>"),
            ]


def setup(app: Sphinx) -> None:
    app.add_transform(FoldSolutions)
