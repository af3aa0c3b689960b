"""The report as JUnit XML. It holds a failure exactly when the run fails."""

from collections import defaultdict
from collections.abc import Iterator
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from ctxaudit.pipeline import Report
from ctxaudit.reports import wording
from ctxaudit.reports.caveats import notices
from ctxaudit.reports.text_changes import text_lines
from ctxaudit.results.model import Finding, ScanResult


def render(report: Report, verbose: bool) -> str:
    scan = report.scan
    suite = Element("testsuite", name="ctxaudit")
    suite.extend([*_alert_cases(scan), *_rule_cases(report), *_gate_cases(scan)])
    counts = {
        "tests": str(len(suite)),
        "failures": str(len(suite.findall("*/failure"))),
        "errors": "0",
    }
    suite.attrib |= counts | {"skipped": str(len(suite.findall("*/skipped")))}
    SubElement(suite, "system-out").text = "\n".join([*notices(scan), *text_lines(scan.comparison)])
    suites = Element("testsuites", counts, name="ctxaudit")
    suites.append(suite)
    indent(suites)
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{tostring(suites, "unicode")}\n'


def _alert_cases(scan: ScanResult) -> Iterator[Element]:
    """Skipped, since it fails no gate."""
    if scan.alert:
        case = Element("testcase", classname="ctxaudit.log", name="calls-succeeded")
        SubElement(case, "skipped", message=scan.alert)
        yield case


def _rule_cases(report: Report) -> Iterator[Element]:
    """A case for each finding, and one for each rule that has none."""
    scan, found = report.scan, defaultdict(list)
    for finding in scan.findings:
        found[finding.rule].append(finding)
    needs = {each.rule: each.needs for each in scan.unchecked}
    for rule in sorted(report.conclusions.rules, key=lambda rule: rule.id):
        yield from (_finding_case(finding, scan) for finding in found[rule.id])
        if not found[rule.id]:
            case = Element("testcase", classname=f"ctxaudit.{rule.category}", name=rule.id)
            if rule.id in needs:
                SubElement(case, "skipped", message=f"It needs {needs[rule.id]}.")
            yield case


def _finding_case(finding: Finding, scan: ScanResult) -> Element:
    name = f"{finding.rule}[{'; '.join(filter(None, [finding.prompt, finding.part]))}]"
    case = Element("testcase", classname=f"ctxaudit.{finding.category}", name=name)
    if finding.locations:
        case.set("file", finding.locations[0].file)
    if finding.fails:
        body = SubElement(case, "failure", type=finding.severity, message=finding.message)
    else:
        body = SubElement(case, "system-out")
    lines = [f"{finding.severity}: {finding.message}"]
    for location in finding.locations[:2]:
        lines += [wording.place(location), str(location.excerpt or ""), location.note]
    lines += [*finding.details, *wording.advice(finding, scan)]
    body.text = "\n".join(filter(None, lines))
    return case


def _gate_cases(scan: ScanResult) -> Iterator[Element]:
    for gate in scan.gates:
        if gate.name != "fail_on":  # the findings' own cases stand for it
            case = Element("testcase", classname="ctxaudit.gates", name=gate.name)
            if not gate.passed:
                SubElement(case, "failure", type="gate", message=wording.verdict(gate, scan))
            yield case
