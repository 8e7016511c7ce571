"""`embedlint rule`."""

from argparse import ArgumentParser, Namespace

from embedlint.cli import shared
from embedlint.core.errors import EmbedlintError
from embedlint.core.units import plural
from embedlint.engine.policy import wrong_rule
from embedlint.engine.rules import Rule, built_in_rules
from embedlint.output import JSON_VERSION, rule_page
from embedlint.output.json_text import dump
from embedlint.output.terminal import escape
from embedlint.project.store import Store
from embedlint.run.examples import failures
from embedlint.run.settings import settings_for


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("names", nargs="*", metavar="NAME", help="the rules to explain or test (default: all)")
    parser.add_argument("--test", action="store_true", help="run the rules' failing and passing examples")
    shared.add_settings_files(parser)
    shared.add_output(parser, ("text", "json"))


def run(args: Namespace) -> int:
    rules = settings_for(Store(options=shared.options_from(args)), ".").policy.rules | built_in_rules()
    if faults := list(filter(None, (wrong_rule(rules, name) for name in args.names))):
        raise EmbedlintError(*faults)
    chosen = [rules[name] for name in args.names or sorted(rules)]
    if args.test:
        return _test(chosen, rules, args)
    terminal = shared.terminal_for(args)
    if args.output_format == "json":
        text = dump({"version": JSON_VERSION, "rules": list(map(_as_json, chosen))})
    elif args.names:
        text = rule_page.for_terminal(chosen, terminal)
    else:
        text = rule_page.listing(chosen, terminal)
    shared.emit(text, args)
    return 0


def _test(chosen: list[Rule], rules: dict[str, Rule], args: Namespace) -> int:
    failed = [message for rule in chosen for message in failures(rule, rules)]
    examples = sum(len(rule.spec.examples.failing) + len(rule.spec.examples.passing) for rule in chosen)
    own = sum(rule.name not in built_in_rules() for rule in chosen)
    summary = (
        f"{plural(examples, 'example')} of {plural(len(chosen), 'rule')} ({own:,} of your own): {len(failed):,} failed."
    )
    as_json = dump({"version": JSON_VERSION, "examples": examples, "failures": failed})
    shared.emit(as_json if args.output_format == "json" else "\n".join([*map(escape, failed), summary, ""]), args)
    return int(bool(failed))


def _as_json(rule: Rule) -> dict[str, object]:
    return {"name": rule.name} | {
        key: getattr(rule.spec, key) for key in ("severity", "summary", "explanation", "options")
    }
