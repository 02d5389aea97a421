"""Has the reference show the comment beside a field, or above a constant, as its description."""

import griffe


class FieldComments(griffe.Extension):
    def on_attribute_instance(self, *, attr, **_):
        if attr.docstring or not attr.lineno:
            return
        lines = attr.lines_collection[attr.filepath]
        comment = lines[attr.endlineno - 1].partition("  # ")[2]
        above = lines[attr.lineno - 2]
        comment = comment or (above[2:] if above.startswith("# ") else "")
        if comment and not comment.startswith(("type:", "noqa")):
            attr.docstring = griffe.Docstring(comment, parent=attr)
