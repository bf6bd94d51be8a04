"""For an agent's harness: call charge() after each reply, with the usage that the model reports."""

import json
import subprocess


def charge(dsn: str, agent: str, run: str, tokens: int) -> float:
    """Adds the model's tokens to the budget that its results draw on. Returns how many are left."""
    options = [f"--dsn={dsn}", f"--agent={agent}", f"--run={run}", f"--tokens={tokens}", "--json"]
    answer = json.loads(subprocess.check_output(["costfence", "budget", "charge", *options]))
    return min(float(each["tokens"]["left"]) for each in answer["budgets"])
