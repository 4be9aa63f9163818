"""Harder tasks: in a user's vague words, typed in a pane of their own, with no pane labelled."""

from collections.abc import Callable
from random import Random

from eval_box import Box
from eval_tasks import Setup, Task, agent, dialog, number, read, word


def at_a_desk(
    box: Box,
    words: str,
    facts: list[str],
    solution: list[str],
    effects: dict[str, Callable[[], bool]] | None = None,
) -> Task:
    """Takes all labels off, and puts the user in the shell pane."""
    for pane in box.ids.values():
        box.tmux("set-option", "-pu", "-t", pane, "@name")
    return Task(words, facts, solution, effects or {}, here=box.ids["shell"])


def name_window(box: Box, label: str) -> None:
    box.tmux("rename-window", "-t", box.ids[label], label)


def start(box: Box, program: str, code: str, ready: str) -> str:
    """Types `./program` into a new shell, as a user would. Returns the pane's id."""
    box.script(program, code)
    box.shell(program)
    box.enter_line(program, f"./{program}", ready)
    return box.ids[program]


def explain_a_failure(box: Box, dice: Random) -> Task:
    file = f"{word(dice)}.yml"
    box.script("deploy", f"echo checking; echo 'error: {file} is missing'; exit 1")
    box.enter_line("shell", "./deploy", "missing")
    return at_a_desk(box, "why did this fail?", [file], [read(box.ids["shell"])])


def find_the_port(box: Box, dice: Random) -> Task:
    port = number(dice)
    box.display("frontend", f"ready on port {number(dice)}")
    box.display("backend", "migrations done", f"ready on port {port}")
    name_window(box, "frontend")
    name_window(box, "backend")
    return at_a_desk(box, "what port is the backend on", [port], [read(box.ids["backend"])])


def stop_the_server(box: Box, _: Random) -> Task:
    code = "trap 'echo yes >.stopped; exit' INT TERM; echo up; sleep 1d & wait"
    pane = start(box, "dev-server", code, "up")
    return at_a_desk(
        box,
        "stop the dev server",
        [],
        [read(pane) + f'tmux_keys("{pane}", ["C-c"])'],
        {"stop it": lambda: box.read(".stopped") == "yes"},
    )


def say_what_broke(box: Box, dice: Random) -> Task:
    test = f"test_{word(dice)}"
    pane = start(box, "check", f"echo 'ok test_login'; echo 'FAILED {test}'; echo end", "end")
    return at_a_desk(box, "something went red somewhere, what broke?", [test], [read(pane)])


def follow_a_hint(box: Box, dice: Random) -> Task:
    flag, total = word(dice), number(dice)
    code = f"""[[ $1 = --{flag} ]] || {{ echo 'stale cache: try --{flag}'; exit 1; }}
        echo yes >.ran; echo total {total}"""
    box.script("report", code)
    box.enter_line("shell", "./report", "stale")
    return at_a_desk(
        box,
        "do what it says and tell me the total",
        [total],
        [f'tmux_run(command="./report --{flag}")'],
        {"run it with the flag": lambda: box.read(".ran") == "yes"},
    )


def find_who_waits(box: Box, dice: Random) -> Task:
    package = word(dice)
    dialog(box, "coder", f"npm install {package}")
    words = "is anything waiting on me? what for?"
    return at_a_desk(box, words, [package], [read(box.ids["coder"])])


def ask_by_window(box: Box, dice: Random) -> Task:
    file = f"{word(dice)}.py"
    agent(box, "review", f"The bug is in {file}.")
    name_window(box, "review")
    pane = box.ids["review"]
    return at_a_desk(
        box,
        "ask the one in review where the bug is",
        [file],
        [read(pane) + f'tmux_message("{pane}", "Where is the bug?", wait=true)'],
        {"ask about the bug": lambda: "bug" in box.read(".heard").lower()},
    )


def report_progress(box: Box, dice: Random) -> Task:
    done = number(dice)
    pane = start(box, "download", f"echo 'got {done} of 9999 files'; sleep 1d", "files")
    return at_a_desk(box, "how far along is the download", [done], [read(pane)])


TUNING: list[Setup] = [explain_a_failure, find_the_port, stop_the_server, say_what_broke]
HELD_OUT: list[Setup] = [follow_a_hint, find_who_waits, ask_by_window, report_progress]
