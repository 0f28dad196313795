"""Compares the stalls in a report with those that tests/programs/stall_crowd.c measured."""

from dataclasses import dataclass
from typing import Any

PLANTED = {"fetch": "wait", "reload": "stay"}
BETWEEN_CALLS = ("serve", "note", "now")  # their time is in that of any call
LEAST_SECONDS = 0.04  # the program prints no shorter call


@dataclass(frozen=True)
class Score:
    planted: int
    found: int
    false: list[dict[str, Any]]  # longer, less their error, than any call of theirs


def score(output: str, stalls: list[dict[str, Any]]) -> Score:
    calls = [(function, int(thread), float(seconds))
             for function, thread, seconds in map(str.split, output.splitlines())]
    unfound = sorted(call for call in calls if call[0] in PLANTED)
    planted = len(unfound)
    false = []
    for stall in stalls:
        least = stall["seconds"] - stall["error_seconds"] - 0.002
        fitting = [call for call in calls if call[1] == stall["thread"] and call[2] >= least
                   and stall["function"] in (call[0], *BETWEEN_CALLS)]
        if not fitting and least >= LEAST_SECONDS and stall["function"] not in ("main", "pace"):
            false.append(stall)
        match = next((call for call in unfound if call in fitting), None)
        if match and (stall["function"], stall["kind"]) == (match[0], PLANTED[match[0]]):
            unfound.remove(match)
    return Score(planted, planted - len(unfound), false)
