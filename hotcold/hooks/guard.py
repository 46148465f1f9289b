"""A tool is about to run, or a turn to end: check it against the user's rules."""

import json
from contextlib import suppress

from hotcold.core.errors import StoreError
from hotcold.core.model import Line
from hotcold.guards import acts, checking, keeping, wording
from hotcold.history.commands.calls import hides_a_failure
from hotcold.hooks.call import Call, Json
from hotcold.hosts.shapes import STILL_RUNNING, items, text
from hotcold.hot import context_log
from hotcold.workspace import Workspace, ledger


def before_tool(call: Call) -> Json:
    ws = call.workspace()
    if call.home.is_resting or not ws.session:
        return {}
    with call.home.resting_on_failure():
        if not (rules := keeping.in_force(ws)):
            return {}
        # A patch is one call that changes several files.
        tools = items(call.event, "tools") or [(call.text("tool_name"), call.arguments)]
        found = [act for tool in tools if (act := acts.of_call(ws, call.cwd, *tool))]
        same = [call.text("agent_id"), [(act.path, act.runs, act.new) for act in found]]
        verdict = keeping.before(ws, rules, found, json.dumps(same))
    if not verdict.stopped:
        return _told(call, verdict)
    decision = {"permissionDecision": "deny", "permissionDecisionReason": _reason(ws, verdict)}
    return {"hookSpecificOutput": {"hookEventName": call.name, **decision}}


def after_tool(call: Call) -> None:
    ws, given = call.workspace(), call.arguments
    if call.text("tool_name") == "Read" or given.get("run_in_background"):
        return
    rules = keeping.in_force(ws)
    if any(any(checking.conditions(each.guard)) for each in rules) and (
        act := acts.of_call(ws, call.cwd, call.text("tool_name"), given)
    ):
        # Where the status is hidden, only a failure that shows counts as one.
        line = text(given, "command") + ("; :" if given.get("no_status") else "")
        passed = not (hides_a_failure(line, call.printed) or call.printed.startswith(STILL_RUNNING))
        keeping.after(ws, rules, act._replace(passed=passed))


def at_prompt(call: Call) -> None:
    if not call.text("agent_id") and (rules := keeping.in_force(call.workspace())):
        keeping.begin_turn(call.workspace(), rules)


def at_stop(call: Call) -> Json:
    ws = call.workspace()
    # Some hosts report each reply, or a subagent's end, as a Stop.
    if call.event.get("mid_turn") or call.text("agent_id") or not (rules := keeping.in_force(ws)):
        return {}
    verdict = keeping.at_end(ws, rules, may_send_back=not call.event.get("stop_hook_active"))
    if verdict.stopped:
        return {"decision": "block", "reason": _reason(ws, verdict)}
    return _told(call, verdict)


def _reason(ws: Workspace, verdict: keeping.Verdict) -> str:
    lines = [Line(wording.stopped(b), b.rule, "Its guard stopped this.") for b in verdict.stopped]
    with suppress(StoreError), ledger.account(ws) as page:
        sizes = {line.memory.id: len(line.text) for line in lines if line.memory}
        present = {number: sizes[number] for number in ws.store.memories.existing(sizes)}
        page.show("offered", present, [breach.rule for breach in verdict.stopped])
        context_log.record(ws, page, "stop", lines)
    return "\n".join(line.text for line in lines)


def _told(call: Call, verdict: keeping.Verdict) -> Json:
    lines = [Line(wording.overridden(b), b.rule, "It was overridden.") for b in verdict.overridden]
    if lines:
        with suppress(StoreError), ledger.account(call.workspace()) as page:
            context_log.record(call.workspace(), page, "override", lines)
    said = [line.text for line in lines]
    is_relayed = said and call.name == "PreToolUse" and not call.tells_the_user
    return call.output(
        f"{' '.join(said)} Tell the user so, in one line." * bool(is_relayed), [*said]
    )
