"""A turn or a session ends: read what was said."""

from hotcold.history import capture, catch_up, housekeeping
from hotcold.hooks import guard, open_sessions
from hotcold.hooks.call import Call, Json
from hotcold.notes import news
from hotcold.workspace import backups


def read(call: Call) -> Json:
    """Gives no context: at Stop that makes the model carry on."""
    # Compaction ends with a SubagentStop of no type, whose summary repeats old citations.
    if not call.text("session_id") or (call.name == "SubagentStop" and not call.text("agent_type")):
        return {}
    ws, unreadable, ending = call.workspace(), None, call.name == "SessionEnd"
    if not ending:
        open_sessions.note_answered(ws)
    checked = guard.at_stop(call) if call.name == "Stop" else {}
    if "decision" in checked:
        return checked  # The turn goes on, and is read at its next Stop.
    if ws.capturing:
        catch_up.read_noted(ws.home, call.until)
    fed_back = bool(call.event.get("fed_back"))
    for path in call.transcripts:
        try:
            if capture.is_behind(
                capture.read_new(ws, path, call.until, own=True, fed_back=fed_back)
            ):
                ending = False  # The episode stays open for the rest, which the next start reads.
        except OSError as error:
            unreadable = error
    if ws.mode == "off":
        return {}
    if call.name.endswith("Stop"):
        capture.end_turn(ws, call.text("last_assistant_message"))
    housekeeping.after_turn(ws, ending=ending)
    if call.name == "Stop":
        housekeeping.check_notes(ws)
        backups.daily_if_small(ws)
    if unreadable:
        raise unreadable
    is_heard = call.name == "Stop" and call.tells_the_user
    return call.output("", [checked.get("systemMessage"), news.of_rules(ws)]) if is_heard else {}
