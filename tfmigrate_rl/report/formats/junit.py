"""JUnit XML: a failed case for each finding, and a passed one for each file without any."""

from pathlib import Path
from xml.etree import ElementTree
from xml.etree.ElementTree import Element, SubElement

from tfmigrate_rl.engine.command_result import CommandResult
from tfmigrate_rl.report.patch import relative
from tfmigrate_rl.report.wording import error_line, in_full, printable


def render(run: CommandResult) -> str:
    root = Element("testsuites", name="tfmigrate-rl")
    suite = SubElement(root, "testsuite", name="tfmigrate-rl")
    for finding in run.findings:
        case = _case(suite, finding.path, f"{finding.code} at line {finding.line}")
        case.set("line", str(finding.line))
        failure = SubElement(case, "failure", type=finding.code, message=printable(finding.message))
        failure.text = printable(f"{relative(finding.path)}:{finding.line}: {in_full(finding)}")
    for error in run.plan.errors:
        problem = SubElement(_case(suite, error.path, "can be used"), "error")
        problem.set("message", printable(error.cause))
        problem.text = printable(error_line(error))
    failed = {each.path for each in run.findings} | {each.path for each in run.plan.errors}
    for path in sorted(run.named - failed):
        _case(suite, path, "no finding")
    totals = {"tests": len(suite), "failures": len(run.findings), "errors": len(run.plan.errors)}
    for element in (root, suite):
        element.attrib |= {name: str(number) for name, number in totals.items()}
    ElementTree.indent(root)
    return f'<?xml version="1.0" encoding="utf-8"?>\n{ElementTree.tostring(root, "unicode")}\n'


def _case(suite: Element, path: Path, name: str) -> Element:
    file = printable(relative(path))
    return SubElement(suite, "testcase", classname=file, name=name, file=file)
