"""What the policies are called."""

from collections.abc import Callable

SWITCH = "(switch)"
WINDOWS = {"one_year": "one-year window", "rolling": "rolling window", "expanding": "expanding window"}


def schedule(every: int) -> str:
    return {0: "never refitted", 1: "refitted every year"}.get(every, f"refitted every {every} years")


def model_name(model: str, name_of: Callable[[str], str]) -> str:
    return "switching to the latest leader" if model == SWITCH else name_of(model)


def policy_name(every: int, window: str, model: str, name_of: Callable[[str], str]) -> str:
    on_window = f" on the {WINDOWS[window]}" if every else ""
    return f"{model_name(model, name_of)}, {schedule(every)}{on_window}"
