"""Hit rates of the policies on the traces: as shipped, with each trace left out, and with noise."""

import argparse
from pathlib import Path
from statistics import mean

import harness

from hotcold.core import paths
from hotcold.home import policy_file
from hotcold.hot.fitting import fit
from hotcold.hot.replay import Noise, replay
from hotcold.reports.policies import from_trace

SLOTS = 20
SEEDS = 3


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds traces/")
    traces = [
        from_trace(p, 0) for p in sorted((parser.parse_args().data / "traces").glob("*.jsonl"))
    ]
    folder = Path(paths.bundled("policies"))
    policies = {
        name: policy_file.load(folder / f"{name}.toml") for name in ("default", "lru", "classic")
    }
    default = policies["default"]

    def rate(trace, policy, noise=Noise()):  # noqa: B008
        return replay(trace, policy, SLOTS, noise).hit_rate()

    rows = {name: [rate(trace, policy) for trace in traces] for name, policy in policies.items()}
    rows["default, fitted on the other traces"] = [
        rate(trace, fit([other for other in traces if other is not trace], default, SLOTS))
        for trace in traces
    ]
    for name, policy in policies.items():
        rows[f"{name}, with noise"] = [
            mean(rate(trace, policy, Noise(cite=0.7, find=0.5, seed=seed)) for seed in range(SEEDS))
            for trace in traces
        ]
    harness.print_table(
        ("Policy", *(trace.name for trace in traces), "mean"),
        ((name, *rates, mean(rates)) for name, rates in rows.items()),
    )
    print("Weights fitted on all traces:", fit(traces, default, SLOTS).weights)


if __name__ == "__main__":
    main()
